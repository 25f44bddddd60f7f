#include "runtime/compiler_interface/choice.h"

#include <algorithm>

#include "runtime/cache/key/bypass.h"
#include "runtime/support/os/system.h"

namespace clkiln {
namespace {

/// They shape the code only where the compiler takes them.
bool has_internal_options(const BuildRequest& request) {
  return !request->recipe.internal_options.empty() && request.row().options.internal_options.size() > 0;
}

/// Its answers depend on a program's earlier steps, and on which of its devices a step is for. With several, it stops
/// at the first that fails.
bool is_shaped_by_driver(const BuildRequest& request) {
  const VendorCompiler* compiler = request.row().back_end;
  const bool driver_tells_of_failures = compiler != nullptr && compiler->driver_repeats_failures;
  return request->recipe.some_devices || (request->devices.size() > 1 && !driver_tells_of_failures) ||
         (request.call().in_place && compiler != nullptr);
}

bool is_for_a_compiler(const BuildRequest& request) {
  if (!request->recipe.layers_below.empty() || request.driver().adapts_to_this_application) return false;
  if (request.row().rebuilds.binary_outlasts_compile &&
      std::ranges::any_of(request->inputs, &LinkInput::binary_may_be_stale))
    return false;
  if (is_shaped_by_driver(request) && !has_internal_options(request)) return false;
  return !request.call().driver_only && request->recipe.language != Language::binary &&
         std::ranges::none_of(request->recipe.inputs, &Recipe::makes_executable);
}

std::string compiled_by(const VendorCompiler& compiler) { return fmt::format("compiled by {}", compiler.name); }

}  // namespace

std::string beyond_the_probe(const Recipe& recipe, const Driver& driver) {
  const DriverRow& row = *driver.row;
  if (std::string objection = row.back_end->beyond_the_probe(recipe); !objection.empty()) return objection;
  const Strings variables = code_variables(row.environment, driver.variables_now());
  if (variables != code_variables(row.environment, driver.variables_at_start))
    return "the driver's variables changed after it started";
  for (const std::string& entry : variables) {
    const std::string_view name = variable_name(entry);
    if (matches_any(row.environment.option_variables, name) || matches_any(row.environment.dump_variables, name))
      return fmt::format("{} is set", name);
  }
  return std::ranges::any_of(strings_of(row.compiler.config_files), exists) ? "the driver has a config file" : "";
}

BuildRequest BackEnd::fitted(const BuildRequest& request) const {
  return request.with([&](BuildRequest::Fields& fields) {
    fields.targets = targets;
    fields.recipe.may_differ_from_driver = may_differ_from_driver;
  });
}

bool BackEnds::choice_shapes_key(const BuildRequest& request) const {
  return !request->targets.empty() || back_end_insisted_on(setting_) != nullptr || has_internal_options(request);
}

BackEnd BackEnds::choose_back_end(const BuildRequest& request) {
  const VendorCompiler* compiler = request.row().back_end;
  if (!request->targets.empty()) {
    const bool as_driver = request.driver().elsewhere;
    const std::string objection = as_driver ? beyond_the_probe(request->recipe, request.driver()) : "";
    if (!objection.empty()) throw Bypass(objection);
    return {&helper_, compiled_by(*compiler), request->targets, !as_driver || has_internal_options(request)};
  }
  const VendorCompiler* wanted = back_end_insisted_on(setting_);
  if (setting_ == CompilerChoice::driver || !is_for_a_compiler(request)) return {&driver_};
  const auto refusal = [&](const std::string& why) {
    return BackEnd{nullptr, fmt::format("compiler is {}, but {}", wanted->choice_word, why)};
  };
  if (wanted != nullptr && wanted != compiler)
    return refusal(fmt::format("{} is not {}", request->devices[0].name, wanted->device_kind));
  if (compiler == nullptr) return {&driver_};

  const bool needs_machine_code = request.is<OfflineStep>() && request.row().lacks_machine_code();
  const bool waits = choice_shapes_key(request) || needs_machine_code;
  std::string objection = beyond_the_probe(request->recipe, request.driver());
  std::vector<Target> targets;
  for (const Device& device : request->devices) {
    const std::optional<ProbeResult> probed = waits ? probes.await(device) : probes.known(device);
    if (!probed) return {&driver_, fmt::format("the driver compiled, since {} is not probed yet", compiler->name)};
    if (wanted != nullptr && probed->target.name.empty()) return refusal(probed->objection);
    if (!probed->objection.empty()) objection = probed->objection;
    targets.push_back(probed->target);
  }
  if (wanted == nullptr && !objection.empty()) return {&driver_, "the driver compiled, since " + objection};
  return {&helper_, compiled_by(*compiler), std::move(targets), !objection.empty() || has_internal_options(request)};
}

}  // namespace clkiln
