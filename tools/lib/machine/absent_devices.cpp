#include "tools/lib/machine/absent_devices.h"

#include <algorithm>

#include "runtime/support/os/libraries.h"
#include "runtime/support/os/streams.h"
#include "runtime/support/os/system.h"
#include "tools/lib/machine/loader.h"
#include "tools/lib/machine/target_search.h"

namespace clkiln {
namespace {

const DriverRow* row_compiling_for(const std::string& name) {
  for (const DriverRow* row : driver_rows()) {
    if (matches_any(row->offline.absent_names, name)) return row;
  }
  return nullptr;
}

std::vector<std::pair<std::string, cl_device_id>> drivers_absent_devices(const Dispatch& cl) {
  std::vector<std::pair<std::string, cl_device_id>> devices;
  for (cl_platform_id platform : all_platforms(cl)) {
    for (cl_device_id device : absent_devices_of(cl, platform))
      devices.emplace_back(ask(cl.clGetDeviceInfo, CL_DEVICE_NAME, device).text(), device);
  }
  return devices;
}

/// Those that the compiler reads itself. The driver's others have had their effect on the target.
Strings variables_of_compiler(const Device& device, Strings variables) {
  variables = code_variables(device.driver->row->environment, variables);
  if (device.id != nullptr) return variables;
  const std::string_view pattern = device.driver->row->back_end->variables;
  std::erase_if(variables, [&](const std::string& entry) { return !matches(pattern, entry); });
  return variables;
}

/// A product's name covers all its chips. Any other name goes by what the compiler makes of it.
std::vector<ProbeResult> descriptions_of(const Settings& settings, const std::string& name,
                                         std::vector<ProbeResult> all) {
  const bool is_own_name = std::ranges::any_of(all, [&](const ProbeResult& one) { return one.target.name == name; });
  const std::vector<Target> meant = is_own_name ? std::vector<Target>() : targets_named(settings, name);
  std::erase_if(all, [&](const ProbeResult& one) {
    const auto is_it = [&](const Target& target) { return is_same_chip(target, one.target); };
    return one.target.name != name && std::ranges::none_of(meant, is_it);
  });
  return all;
}

}  // namespace

std::vector<Target> targets_named(const Settings& settings, const std::string& names) {
  std::vector<Target> targets;
  for (const std::string& name : split(lower_case(names), ", ")) {
    for (Target& target :
         row_compiling_for(name) != nullptr ? std::vector{Target{name}} : find_targets(settings, name)) {
      if (std::ranges::count(targets, target.name, &Target::name) == 0) targets.push_back(std::move(target));
    }
  }
  return targets;
}

Strings all_target_names(const Settings& settings) {
  Strings names = known_target_names(settings);
  if (loader_candidates().empty()) return names;
  for (const auto& device : drivers_absent_devices(open_loader())) names.push_back(device.first);
  return names;
}

Device device_for(Runtime& runtime, const Target& target) {
  if (!target.needs_driver()) return runtime.identities.identify(target);
  Strings names;
  for (const auto& [name, device] : drivers_absent_devices(runtime.cl)) {
    if (name == target.name) return runtime.identities.identify(device);
    names.push_back(name);
  }
  const DriverRow* row = row_compiling_for(target.name);
  if (row != nullptr && names.empty())
    fail("the target {} needs {}'s OpenCL driver; install {}", target.name, row->name, row->offline.package);
  fail("there is no target {}; there are {}", target.name, join(names, ", "));
}

Device device_as_probed(Runtime& runtime, const ProbeResult& probed) {
  const DeviceDescription& description = probed.device;
  if (!probed.objection.empty()) fail("its code can be made only where it is, since {}", probed.objection);
  if (!probed.target.needs_driver()) row_of_back_end(probed.target).back_end->check_is_plain(probed.target);
  Device device = device_for(runtime, probed.target);
  if (device.driver->build != description.compiler_build)
    fail("it was described with another build of the compiler; install the same packages here, or describe it again");
  const auto as_described = [&](const Strings& variables) {
    return storable_variables(variables_of_compiler(device, variables), description.driver_build);
  };
  if (const Strings theirs = as_described(description.variables); theirs != as_described(environment()))
    fail("the compiler's variables must be as they were there: {}", theirs.empty() ? "none" : join(theirs, " "));
  Driver driver = *device.driver;
  driver.build = description.driver_build;
  driver.variables_at_start = description.variables;
  driver.search.unknown_macros = driver.row->compiler.device_macros;
  driver.elsewhere = true;
  return {device.id, std::make_shared<const Driver>(std::move(driver)), description.name, description.identity};
}

std::vector<ProbeResult> devices_to_warm(const Settings& settings, const std::string& names,
                                         const std::vector<ProbeResult>& described) {
  std::map<std::string, ProbeResult> chosen;
  for (const std::string& name : split(lower_case(names), ", ")) {
    const bool by_driver = row_compiling_for(name) != nullptr;
    Runtime runtime(by_driver ? open_loader() : no_loader(), settings);
    if (by_driver)
      chosen[name] = {.target = {name}, .device = {.compiler_build = device_for(runtime, {name}).driver->build}};
    bool any = false;
    for (const ProbeResult& probed : descriptions_of(settings, name, described)) {
      try {
        device_as_probed(runtime, probed);
        chosen[pack(probed.device)] = probed;
        any = true;
      } catch (const Error& error) {
        warn(fmt::format("{} is left out: {}", printable(probed.device.name), printable(error.what())));
      }
    }
    const std::string advice = fmt::format(
        "no {} is described; run `clkiln export --devices-only FILE` on a machine that has one, and add --devices FILE "
        "here",
        name);
    if (!any && !by_driver) throw Error(advice);
    if (!any) warn("the entries serve only builds for the driver's offline device, since " + advice);
  }
  std::vector<ProbeResult> devices;
  for (auto& one : chosen) devices.push_back(std::move(one.second));
  return devices;
}

}  // namespace clkiln
