#include "tools/worker/compilers/nvidia/probe.h"

#include <future>
#include <semaphore>

#include "runtime/drivers/asking.h"
#include "runtime/drivers/binaries.h"
#include "runtime/support/os/resources.h"
#include "runtime/support/os/system.h"
#include "tools/lib/binaries/reading.h"
#include "tools/lib/machine/loader.h"
#include "tools/lib/machine/probe_source.h"
#include "tools/worker/compilers/nvidia/libraries.h"
#include "tools/worker/compilers/nvidia/observation.h"
#include "tools/worker/compilers/nvidia/room.h"
#include "tools/worker/compilers/nvidia/translation.h"

namespace clkiln::nvidia {
namespace {

constexpr const char* unknown_way = "the driver calls its compiler in a way that clkiln does not know";

constexpr const char* more_macros =
    "__FAST_RELAXED_MATH__ __FINITE_MATH_ONLY__ __ENDIAN_LITTLE__ __NV_CL_C_VERSION CL_VERSION_1_2 CL_VERSION_2_0 "
    "CL_VERSION_3_0 __opencl_c_images __opencl_c_3d_image_writes __opencl_c_fp64 __opencl_c_int64 GIVEN";

/// Uses what the driver treats specially, and gives a warning.
constexpr const char* special_kernels = R"(
#warning for the log
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_FILTER_NEAREST;
kernel void images(read_only image2d_t from, write_only image2d_t to, sampler_t given) {
  write_imagef(to, (int2)(0), read_imagef(from, given, (float2)(0)) + read_imagef(from, nearest, (int2)(1)));
}
__attribute__((reqd_work_group_size(8, 2, 1), vec_type_hint(float4)))
kernel void printing(constant uint* table, local float* tile, int n) { printf("%u %f\n", table[n], tile[n]); }
)";

constexpr const char* all_of_arithmetic =
    "-cl-single-precision-constant -cl-denorms-are-zero -cl-fp32-correctly-rounded-divide-sqrt -cl-mad-enable "
    "-cl-no-signed-zeros -cl-unsafe-math-optimizations -cl-finite-math-only -cl-fast-relaxed-math -cl-strict-aliasing";

Recipe link_of(std::vector<Recipe> inputs, const char* options) {
  return {.step = Step::link, .inputs = std::move(inputs), .options = options, .folder = "/"};
}

/// A build and a link come first, since the others depend on what those teach. The options that stay in force
/// come last.
std::vector<Recipe> recipes_to_compare(const std::string& macros) {
  const auto build = [](const std::string& source, const std::string& options, Step step = Step::build) {
    return Recipe{.step = step, .sources = {source}, .options = options, .folder = "/"};
  };
  Recipe caller = build("#include \"a/f.h\"\nkernel void k(global int* v) { *v = f(N); }", "-DN=2", Step::compile);
  caller.headers = {{"a/f.h", "int f(int);"}};
  const Recipe callee = build("int f(int x) { return x + __OPENCL_VERSION__; }", "", Step::compile);
  const Recipe library = link_of({callee}, "-create-library -enable-link-options");
  return {build(macros + special_kernels, ""),
          link_of({caller, library}, ""),
          caller,
          library,
          build(macros, "-cl-std=CL1.1 -cl-opt-disable -cl-nv-verbose -g -nv-line-info"),
          build(macros, fmt::format("-cl-std=CL1.2 {}", all_of_arithmetic)),
          build(macros, "-cl-std=CL2.0 -cl-nv-maxrregcount=4 -cl-nv-opt-level=2 -D GIVEN=1"),
          build(macros, "-cl-std=CL3.0 -cl-kernel-arg-info -w -Werror -U OTHER -I /")};
}

std::string without_times(std::string text) {
  for (size_t at = 0; (at = text.find("Compile time", at)) != std::string::npos;)
    text.erase(at, text.find(" ms", at) - at);
  return text;
}

/// The code and constants of each kernel.
std::map<std::string, std::string> kernel_code_in(const std::string& cubin) {
  std::map<std::string, std::string> parts = comparable_parts(cubin);
  std::erase_if(parts, [](const auto& part) { return !matches_any({"* .text.*", "* .nv.constant*"}, part.first); });
  return parts;
}

/// What the driver has made of a recipe, and how.
struct DriversResult {
  Entry record;
  ObservedStep seen;
};

class Probe {
 public:
  Probe(Runtime& runtime, const Device& device, cl_context context)
      : runtime_(runtime),
        device_(device),
        context_(context),
        recipes_(recipes_to_compare(source_showing_macros(runtime.cl, {device}, more_macros))) {}

  /// Gives `result` a target once that is learnt. Throws Error with any objection.
  void run(ProbeResult& result) {
    std::vector<DriversResult> theirs{by_driver(recipes_[0]), by_driver(recipes_[1])};
    Setup setup = learnt_from(theirs[0].seen, theirs[1].seen);
    result.target = setup.target();
    std::vector<std::future<Entry>> ours;
    for (const Recipe& recipe : recipes_)
      ours.push_back(std::async(std::launch::async, &Probe::by_helper, this, recipe, result.target));
    while (theirs.size() < recipes_.size()) theirs.push_back(by_driver(recipes_[theirs.size()]));
    for (size_t i = 0; i < recipes_.size(); ++i) {
      const std::string_view part = difference(setup, recipes_[i], theirs[i], ours[i].get());
      if (!part.empty())
        fail("the driver and our call of its compiler give other {} for a {} with \"{}\"", part,
             name_of(recipes_[i].step), recipes_[i].options);
    }
    load_libraries(setup);
    const Output split = cubin_of_ptx(theirs[0].record.binary, on_threads(setup.assembler_words(recipes_[0]), 4));
    setup.may_split = split.succeeded && kernel_code_in(split.bytes) == kernel_code_in(theirs[0].seen.cubin);
    result.target = setup.target();
  }

 private:
  DriversResult by_driver(const Recipe& recipe) {
    BuildResult built;
    ObservedStep seen = observe([&] {
      built = runtime_.back_ends.driver().compile(BuildRequest({recipe, context_, {device_}}));
    });
    if (!built.succeeded) fail("the driver does not build the probe");
    const Care care = care_for(device_.driver->row->hazards, recipe);
    return {{.answers = record_answers(runtime_.cl, built.made.get(), device_.id, recipe.makes_executable(), care),
             .binary = binaries_of(runtime_.cl, built.made.get(), {device_.id}).at(0)},
            std::move(seen)};
  }

  Entry by_helper(const Recipe& recipe, const Target& target) {
    free_cores_.acquire();
    const std::shared_ptr<void> release(nullptr, [this](void*) { free_cores_.release(); });
    const BuildResult built = runtime_.back_ends.helper().compile(
        BuildRequest({.recipe = recipe, .context = context_, .devices = {device_}, .targets = {target}}));
    if (!built.succeeded) fail("NVIDIA's compiler does not build the probe: {}", trim(built.logs.at(0)));
    return *built.records.at(0);
  }

  static Setup learnt_from(const ObservedStep& build, const ObservedStep& link) {
    if (!build.properties || build.cubin.empty() || link.cubin.empty()) throw Error(unknown_way);
    return {.properties = *build.properties,
            .front_end_options = build.options,
            .assembler_start = join(build.words_before, " "),
            .assembler_end_of_build = join(build.words_after, " "),
            .assembler_end_of_link = join(link.words_after, " "),
            .may_split = false,
            .libraries = observed_libraries().build()};
  }

  /// What differs, if anything.
  static std::string_view difference(const Setup& setup, const Recipe& recipe, DriversResult theirs, Entry ours) {
    Strings words = theirs.seen.words_before;
    std::ranges::copy(theirs.seen.words_after, std::back_inserter(words));
    if (recipe.makes_executable() &&
        (words != setup.assembler_words(recipe) || theirs.seen.properties != setup.properties))
      return "options";
    // The names in bitcode depend on what its process has compiled before, so objects are compared by their link.
    if (recipe.makes_executable() && ours.binary != theirs.record.binary) return "PTX";
    if (ours.machine_code != theirs.seen.cubin) return "machine code";
    for (ProgramAnswers* answers : {&ours.answers, &theirs.record.answers}) {
      set_answer(answers->build, CL_PROGRAM_BUILD_LOG, Answer::of_text(without_times(answers->log())));
      std::ranges::sort(answers->build, {}, &Answer::name);
    }
    if (ours.answers.log() != theirs.record.answers.log()) return "lines of log";
    return pack(ours.answers) != pack(theirs.record.answers) ? "answers" : "";
  }

  Runtime& runtime_;
  const Device& device_;
  cl_context context_;
  const std::vector<Recipe> recipes_;
  std::counting_semaphore<> free_cores_{std::max(1U, guesses_that_fit(available_resources()) / 2)};
};

OwnedContext context_for_probe(const Dispatch& cl, const Device& device, bool is_guest) {
  if (is_guest && !has_room_for_context(cl, device.id))
    throw NotNow("the GPU is in exclusive mode or short of memory, so the probe waits for `clkiln flush`");
  try {
    return make_context(cl, {device.id});
  } catch (const Error& error) {
    throw NotNow(fmt::format("the probe gets no context: {}", error.what()));
  }
}

}  // namespace

ProbeResult probe(Runtime& runtime, const Device& device, bool is_guest) {
  ProbeResult result;
  try {
    stand_between(device.driver->library);
    OwnedContext context = context_for_probe(runtime.cl, device, is_guest);
    Probe(runtime, device, context.get()).run(result);
    // Ending it takes long, and only a GPU in exclusive mode must be free before the answer is given.
    if (is_guest) std::ignore = context.release();
  } catch (const NotNow&) {
    throw;
  } catch (const Error& error) {
    result.objection = error.what();
  }
  return result;
}

}  // namespace clkiln::nvidia
