#include "runtime/drivers/intel_gpu/igc.h"

#include <algorithm>

#include "runtime/drivers/intel_gpu/container.h"
#include "runtime/drivers/intel_gpu/row.h"
#include "runtime/model/readings.h"

namespace clkiln::intel {
namespace {

/// The driver hands these to IGC as they are. It acts on some others itself, and finds them even inside a value.
bool is_matched(const Option& option) {
  return !contains(option.value, "-cl-") && !contains(option.value, "-create-library") &&
         // clang-format off
         matches_any({
             "-D", "-U", "-I", "-s", "-g", "-w", "-Werror", "-create-library", "-enable-link-options",
             "-cl-std=CL1.1", "-cl-std=CL1.2", "-cl-std=CL2.0", "-cl-std=CL3.0", "-cl-single-precision-constant",
             "-cl-denorms-are-zero", "-cl-fp32-correctly-rounded-divide-sqrt", "-cl-opt-disable", "-cl-mad-enable",
             "-cl-no-signed-zeros", "-cl-unsafe-math-optimizations", "-cl-finite-math-only", "-cl-fast-relaxed-math",
             "-cl-uniform-work-group-size", "-cl-kernel-arg-info", "-cl-strict-aliasing", "-cl-no-subgroup-ifp"},
      option.flag);
  // clang-format on
}

std::string beyond_the_probe(const Recipe& recipe) {
  const std::vector<Option> options = parse_options(recipe.options);
  for (const Option& option : options) {
    if (!is_matched(option)) return fmt::format("the driver's handling of {} is not matched", option.text);
  }
  const auto names_language = [](const Option& option) { return option.flag.starts_with("-cl-std="); };
  if (std::ranges::count_if(options, names_language) > 1)
    return "the driver reads the first -cl-std, and its compiler the last";
  return readings_of_options(recipe.options).size() > 1 ? "the options can be split in more than one way" : "";
}

/// Two versions of IGC do not share a process.
std::string kind_of_process(const Target& target, const Recipe& /*recipe*/) {
  return target.compiler_version == 1 ? "IGC 1" : "a later IGC";
}

Strings libraries_for(const Target& target) {
  Strings names = strings_of(intel_gpu_row.compiler.loaded_later);
  std::erase_if(names,
                [&](const std::string& name) { return !name.ends_with(fmt::format(".{}", target.compiler_version)); });
  return names;
}

void check_is_plain(const Target& target) {
  if (target.internal_options.size() != language_options.size()) fail("its description is damaged");
  for (const std::string& word : split(join(target.internal_options, " "), " ")) {
    if (word.find_first_of("/\"'\\\t\r\n") != std::string::npos ||
        !matches_any(
            {"-cl-*", "-ze-*", "-ocl-version=*", "-m32", "-m64", "-fpreserve-vec3-type", "-D__IMAGE_SUPPORT__=1"},
            word))
      fail("its driver gives the compiler {}, which is not taken from another machine", printable(word));
  }
}

}  // namespace

constexpr VendorCompiler igc{.name = "IGC",
                             .choice = CompilerChoice::igc,
                             .choice_word = "igc",
                             .device_kind = "an Intel GPU",
                             .variables = "IGC_*",
                             .beyond_the_probe = beyond_the_probe,
                             .kind_of_process = kind_of_process,
                             .libraries = libraries_for,
                             .check_is_plain = check_is_plain,
                             .intermediate_in = intermediate_in};

}  // namespace clkiln::intel
