#include "runtime/compiler_interface/choice.h"

#include <algorithm>

#include "runtime/cache/key/bypass.h"
#include "runtime/cache/key/key_options.h"
#include "runtime/support/os/system.h"

namespace clkiln {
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

/// What keeps a probe's result from covering this step.
std::string beyond_the_probe(const BuildRequest& request) {
  for (const Option& option : parse_options(request->recipe.options)) {
    if (!is_matched(option)) return fmt::format("the driver's handling of {} is not matched", option.text);
  }
  const auto names_language = [](const Option& option) { return option.flag.starts_with("-cl-std="); };
  if (std::ranges::count_if(parse_options(request->recipe.options), names_language) > 1)
    return "the driver reads the first -cl-std, and its compiler the last";
  if (readings_of_options(request->recipe.options).size() > 1) return "the options can be split in more than one way";
  const Driver& driver = request.driver();
  const Strings variables = code_variables(driver.row->environment, driver.variables_now());
  if (variables != code_variables(driver.row->environment, driver.variables_at_start))
    return "the driver's variables changed after it started";
  for (const std::string& entry : variables) {
    const std::string_view name = variable_name(entry);
    if (matches_any(driver.row->environment.option_variables, name) ||
        matches_any(driver.row->environment.dump_variables, name))
      return fmt::format("{} is set", name);
  }
  return std::ranges::any_of(strings_of(driver.row->compiler.config_files), exists) ? "the driver has a config file"
                                                                                    : "";
}

bool is_for_a_compiler(const BuildRequest& request) {
  if (!request->recipe.layers_below.empty() || request.driver().adapts_to_this_application) return false;
  const auto is_unfit = [](const Recipe& input) { return input.makes_executable(); };
  // The driver's answers depend on a program's earlier steps, and on which of its devices a step is for. With several,
  // it stops at the first that fails.
  const bool shaped_by_driver = request->recipe.some_devices || request->devices.size() > 1 ||
                                (request.call().in_place && !request.row().back_end.empty());
  if (request.row().rebuilds.binary_outlasts_compile &&
      std::ranges::any_of(request->inputs, &LinkInput::binary_may_be_stale))
    return false;
  return !request.call().driver_only && !(shaped_by_driver && request->recipe.internal_options.empty()) &&
         request->recipe.language != Language::binary && std::ranges::none_of(request->recipe.inputs, is_unfit);
}

}  // namespace

BuildRequest BackEnd::fitted(const BuildRequest& request) const {
  return request.with([&](BuildRequest::Fields& fields) {
    fields.targets = targets;
    fields.recipe.igc_only = igc_only;
  });
}

bool BackEnds::choice_shapes_key(const BuildRequest& request) const {
  return !request->targets.empty() || setting_ == CompilerChoice::igc || !request->recipe.internal_options.empty();
}

BackEnd BackEnds::choose_back_end(const BuildRequest& request) {
  constexpr const char* by_igc = "compiled by IGC";
  if (!request->targets.empty()) {
    const bool as_driver = request.driver().elsewhere;
    if (const std::string objection = as_driver ? beyond_the_probe(request) : ""; !objection.empty())
      throw Bypass(objection);
    return {&igc_, by_igc, request->targets, !as_driver || !request->recipe.internal_options.empty()};
  }
  const bool insist = setting_ == CompilerChoice::igc;
  if (setting_ == CompilerChoice::driver || !is_for_a_compiler(request) ||
      (!insist && request.row().back_end != IgcCompiler::name))
    return {&driver_};
  if (request.row().back_end != IgcCompiler::name)
    return {nullptr, fmt::format("compiler is igc, but {} is not an Intel GPU", request->devices[0].name)};
  std::string objection = beyond_the_probe(request);
  std::vector<Target> targets;
  for (const Device& device : request->devices) {
    const std::optional<ProbeResult> probed = choice_shapes_key(request) ? probes.await(device) : probes.known(device);
    if (!probed) return {&driver_};
    if (insist && probed->target.name.empty()) return {nullptr, "compiler is igc, but " + probed->objection};
    if (!probed->objection.empty()) objection = probed->objection;
    targets.push_back(probed->target);
  }
  if (!insist && !objection.empty()) return {&driver_, "the driver compiled, since " + objection};
  return {&igc_, by_igc, std::move(targets), !objection.empty() || !request->recipe.internal_options.empty()};
}

}  // namespace clkiln
