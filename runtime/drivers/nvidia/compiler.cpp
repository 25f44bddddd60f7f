#include "runtime/drivers/nvidia/compiler.h"

#include <algorithm>

#include "runtime/support/hash.h"
#include "runtime/support/os/files.h"
#include "runtime/support/os/system.h"

namespace clkiln::nvidia {
namespace {

constexpr std::string_view start_of_target_name = "sm_";
constexpr uint32_t version_of_front_end = 4;
constexpr std::array names_of_properties{"architecture", "OpenCL version", "formatted image writes"};

/// Whether `text` is `start` and then a number as people write it.
bool ends_in_number(std::string_view text, std::string_view start) {
  const std::vector<uint64_t> numbers = numbers_in(text);
  return numbers.size() == 1 && numbers[0] < 10000 && text == fmt::format("{}{}", start, numbers[0]);
}

/// What the driver makes of an option that is for the assembler. Empty for any other.
Strings assembler_words_for(const Option& option) {
  constexpr std::string_view prefix = "-cl-nv-";
  const std::string& flag = option.flag;
  if (flag == "-cl-opt-disable") return {"--opt-level", "0"};
  const bool is_for_assembler = flag == "-cl-nv-verbose" || ends_in_number(flag, "-cl-nv-maxrregcount=") ||
                                ends_in_number(flag, "-cl-nv-opt-level=");
  return is_for_assembler ? split("--" + flag.substr(prefix.size()), "=") : Strings();
}

/// The driver hands these to the front end as they are. It finds some options even among the words of a value.
bool is_only_for_front_end(const Option& option) {
  const auto may_be_option = [](const std::string& word) { return matches_any({"-cl-*", "-nv-*", "-create-*"}, word); };
  return std::ranges::none_of(split(option.value, " \"'\\"), may_be_option) &&
         // clang-format off
         matches_any({
             "-D", "-U", "-I", "-g", "-w", "-Werror", "-nv-line-info", "-create-library", "-enable-link-options",
             "-cl-std=CL1.1", "-cl-std=CL1.2", "-cl-std=CL2.0", "-cl-std=CL3.0", "-cl-single-precision-constant",
             "-cl-denorms-are-zero", "-cl-fp32-correctly-rounded-divide-sqrt", "-cl-mad-enable", "-cl-no-signed-zeros",
             "-cl-unsafe-math-optimizations", "-cl-finite-math-only", "-cl-fast-relaxed-math", "-cl-kernel-arg-info",
             "-cl-strict-aliasing"},
      option.flag);
  // clang-format on
}

std::string unmatched_option(const std::string& options) {
  // The front end gets the string whole, so how it is split matters only for what the driver picks out.
  const bool is_plain = options.find_first_of("\"'\\\t\n\v\f\r") == std::string::npos;
  for (const Option& option : parse_options(options)) {
    const bool is_for_assembler = !assembler_words_for(option).empty();
    if (!is_for_assembler && !is_only_for_front_end(option))
      return fmt::format("the driver's handling of {} is not matched", option.text);
    if (!is_plain && (is_for_assembler || option.flag == "-create-library"))
      return "the options can be split in more than one way";
  }
  return {};
}

std::string beyond_the_probe(const Recipe& recipe) {
  const auto goes_on_after_nul = [](std::string_view text) {
    return text.find_first_not_of('\0', before_nul(text).size()) != std::string_view::npos;
  };
  const std::string text = recipe.text();
  if (recipe.step != Step::link && (recipe.language != Language::opencl_c || before_nul(text).empty()))
    return "it has no source";
  if (goes_on_after_nul(text) || std::ranges::any_of(recipe.headers, goes_on_after_nul, &EmbeddedHeader::text))
    return "its source holds a NUL";
  return unmatched_option(recipe.options);
}

/// The front end keeps these options for all later programs of its process.
std::string kind_of_process(const Target& /*target*/, const Recipe& recipe) {
  std::string kind = "NVIDIA";
  for (const char* flag : {"-w", "-Werror", "-cl-kernel-arg-info"}) {
    if (has_option(recipe.options, flag)) kind += flag;
  }
  return kind;
}

Strings paths_of_libraries(const Target& /*target*/) {
  const Libraries libraries = Libraries::installed();
  return {libraries.front_end.path, libraries.assembler.path};
}

void check_is_plain(const Target& target) {
  Setup::of(target);
  for (const std::string& word : split(join(target.internal_options, " "), " ")) {
    const bool is_architecture = ends_in_number(word.substr(0, word.find_last_not_of("af") + 1), start_of_target_name);
    if (!is_architecture &&
        !matches_any({"-cl-nv-arch", "-nv-m64", "-arch", "--reserve-null-pointer", "-pic=false"}, word))
      fail("its driver gives the compiler {}, which is not taken from another machine", printable(word));
  }
}

std::string name_of_target(const Dispatch& cl, cl_device_id device) {
  const auto major = ask(cl.clGetDeviceInfo, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, device).as<cl_uint>();
  const auto minor = ask(cl.clGetDeviceInfo, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, device).as<cl_uint>();
  return fmt::format("{}{}{}", start_of_target_name, major, minor);
}

std::string ptx_in(std::string_view binary) { return is_ptx(binary) ? std::string(binary) : ""; }

Library installed_library(const std::string& name) {
  Strings paths = library_candidates(name);
  if (const std::string conda = variable("CONDA_PREFIX"); !conda.empty())
    paths.push_back(conda + "/cuda-compat/" + name);
  for (const std::string& path : paths) {
    if (std::optional<Library> library = read_library(absolute_path(path))) return std::move(*library);
  }
  fail("{} is missing; NVIDIA's driver has it, and so has conda-forge's cuda-compat-impl", name);
}

}  // namespace

Setup Setup::of(const Target& target) {
  const Strings& options = target.internal_options;
  if (options.size() != 4) fail("its description is damaged");
  Setup setup{{}, options[0], options[1], options[2], options[3], target.fact("split") != 0, target.fact("libraries")};
  for (size_t i = 0; i < setup.properties.size(); ++i) setup.properties.at(i) = target.fact(names_of_properties.at(i));
  return setup;
}

Target Setup::target() const {
  Target target{
      .name = fmt::format("{}{}", start_of_target_name, properties[0]),
      .compiler_version = version_of_front_end,
      .hardware = {{"split", may_split ? 1U : 0U}, {"libraries", libraries}},
      .internal_options = {front_end_options, assembler_start, assembler_end_of_build, assembler_end_of_link}};
  for (size_t i = 0; i < properties.size(); ++i)
    target.hardware.push_back({names_of_properties.at(i), properties.at(i)});
  return target;
}

Strings Setup::assembler_words(const Recipe& recipe) const {
  Strings words = split(assembler_start, " ");
  for (const Option& option : parse_options(recipe.options))
    std::ranges::move(assembler_words_for(option), std::back_inserter(words));
  const std::string& end = recipe.step == Step::link ? assembler_end_of_link : assembler_end_of_build;
  std::ranges::move(split(end, " "), std::back_inserter(words));
  return words;
}

bool is_ptx(std::string_view bytes) {
  return bytes.starts_with("//") && contains(bytes.substr(0, 256), "Generated by NVIDIA");
}

bool is_name_of_target(std::string_view name) { return name.starts_with(start_of_target_name); }

Target target_named(const std::string& name) {
  constexpr uint64_t first_with_features_of_its_own = 90;
  if (!ends_in_number(name, start_of_target_name))
    fail("there is no target {}; NVIDIA's are sm_ and a number, such as sm_90", name);
  const uint64_t architecture = numbers_in(name).at(0);
  return Setup{
      .properties = {architecture, 30, 1},
      .front_end_options = fmt::format(" -cl-nv-arch {}  -nv-m64", name),
      .assembler_start = fmt::format("-arch {}{}", name, architecture >= first_with_features_of_its_own ? "a" : ""),
      .assembler_end_of_build = "--reserve-null-pointer -pic=false",
      .assembler_end_of_link = "--reserve-null-pointer",
      .libraries = Libraries::installed().build()}
      .target();
}

Libraries Libraries::installed() {
  return {installed_library(fmt::format("libnvidia-nvvm.so.{}", version_of_front_end)),
          installed_library("libnvidia-ptxjitcompiler.so.1")};
}

uint64_t Libraries::build() const {
  if (front_end.build_id.empty() || assembler.build_id.empty()) fail("NVIDIA's libraries have no build id");
  return checksum(front_end.build_id + " " + assembler.build_id);
}

std::string Libraries::version() const {
  const std::string name = name_of(real_path(front_end.path));
  return name.substr(name.find('.', name.find(".so") + 1) + 1);
}

constexpr VendorCompiler compiler{.name = "NVIDIA's compiler",
                                  .choice = CompilerChoice::nvidia,
                                  .choice_word = "nvidia",
                                  .device_kind = "an NVIDIA GPU",
                                  .variables = "*",
                                  .driver_repeats_failures = true,
                                  .adds_machine_code = true,
                                  .beyond_the_probe = beyond_the_probe,
                                  .kind_of_process = kind_of_process,
                                  .libraries = paths_of_libraries,
                                  .check_is_plain = check_is_plain,
                                  .intermediate_in = ptx_in,
                                  .name_of_target = name_of_target};

}  // namespace clkiln::nvidia
