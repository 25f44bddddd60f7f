#include "runtime/compiler_interface/choice.h"

#include <algorithm>

#include "runtime/cache/key_options.h"
#include "runtime/support/system.h"

namespace clkiln {
namespace {

/// The driver hands these to IGC as they are. It acts on some others itself, and finds them even inside a value.
bool is_matched(const Option& option) {
  return !contains(option.value, "-cl-") && !contains(option.value, "-create-library") &&
         matches_any(
             "-D -U -I -s -g -w -Werror -create-library -enable-link-options -cl-std=CL1.1 -cl-std=CL1.2 -cl-std=CL2.0 "
             "-cl-std=CL3.0 -cl-single-precision-constant -cl-denorms-are-zero -cl-fp32-correctly-rounded-divide-sqrt "
             "-cl-opt-disable -cl-mad-enable -cl-no-signed-zeros -cl-unsafe-math-optimizations -cl-finite-math-only "
             "-cl-fast-relaxed-math -cl-uniform-work-group-size -cl-kernel-arg-info -cl-strict-aliasing "
             "-cl-no-subgroup-ifp",
             option.flag);
}

/// What keeps a probe's verdict from covering this step.
std::string beyond_the_probe(const Order& order) {
  for (const Option& option : parse_options(order.recipe.options)) {
    if (!is_matched(option)) return fmt::format("the driver's handling of {} is not matched", option.text);
  }
  const auto names_language = [](const Option& option) { return option.flag.starts_with("-cl-std="); };
  if (std::ranges::count_if(parse_options(order.recipe.options), names_language) > 1)
    return "the driver reads the first -cl-std, and its compiler the last";
  if (readings_of_options(order.recipe.options).size() > 1) return "the options can be split in more than one way";
  const Driver& driver = *order.devices[0].driver;
  const Strings variables = code_variables(*driver.row, environment());
  if (variables != code_variables(*driver.row, driver.variables_at_start))
    return "the driver's variables changed after it started";
  for (const std::string& entry : variables) {
    const std::string_view name = variable_name(entry);
    if (matches_any(driver.row->option_variables, name) || matches_any(driver.row->dump_variables, name))
      return fmt::format("{} is set", name);
  }
  return std::ranges::any_of(split(driver.row->config_files, " "), exists) ? "the driver has a config file" : "";
}

bool is_for_a_compiler(const Order& order) {
  const auto is_unfit = [](const Recipe& input) { return input.makes_executable(); };
  // The driver's answers depend on a program's earlier steps, and on which of its devices a step is for. With several,
  // it stops at the first that fails.
  const bool shaped_by_driver = order.recipe.some_devices || order.devices.size() > 1 ||
                                (order.in_place && order.devices[0].driver->row->intel_gpu);
  return !order.driver_only && !(shaped_by_driver && order.recipe.internal_options.empty()) &&
         order.recipe.language != Language::binary && std::ranges::none_of(order.recipe.inputs, is_unfit);
}

}  // namespace

bool choice_shapes_key(const Order& order, CompilerChoice setting) {
  return !order.targets.empty() || setting == CompilerChoice::igc || !order.recipe.internal_options.empty();
}

BackEnd choose_back_end(Order& order, CompilerChoice setting, Verdicts& verdicts) {
  if (!order.targets.empty()) {
    order.recipe.igc_only = true;
    return {BackEnd::Kind::igc};
  }
  order.recipe.igc_only = false;
  const bool insist = setting == CompilerChoice::igc;
  if (setting == CompilerChoice::driver || !is_for_a_compiler(order) ||
      (!insist && !order.devices[0].driver->row->intel_gpu))
    return {};
  const bool wait = choice_shapes_key(order, setting);
  std::string objection = beyond_the_probe(order);
  std::vector<Target> targets;
  for (const Device& device : order.devices) {
    const std::optional<Verdict> verdict = wait ? verdicts.await(device) : verdicts.known(device);
    if (!verdict) return {};
    if (insist && verdict->target.name.empty())
      return {BackEnd::Kind::none, "compiler is igc, but " + verdict->objection};
    if (!verdict->objection.empty()) objection = verdict->objection;
    targets.push_back(verdict->target);
  }
  if (!insist && !objection.empty()) return {BackEnd::Kind::driver, "the driver compiled, since " + objection};
  order.targets = std::move(targets);
  order.recipe.igc_only = !objection.empty() || !order.recipe.internal_options.empty();
  return {BackEnd::Kind::igc};
}

}  // namespace clkiln
