// Finding out whether a device can be compiled for in its absence.

#include <set>

#include "runtime/drivers/asking.h"
#include "runtime/drivers/binaries.h"
#include "runtime/jobs/job_environment.h"
#include "runtime/support/envelope.h"
#include "runtime/support/os/system.h"
#include "tools/lib/binaries/reading.h"
#include "tools/lib/machine/absent_devices.h"
#include "tools/lib/machine/device_choice.h"
#include "tools/lib/machine/loader.h"
#include "tools/lib/machine/probe_source.h"
#include "tools/lib/os/serving.h"
#include "tools/worker/compilers/igc/probe.h"
#include "tools/worker/compilers/nvidia/probe.h"
#include "tools/worker/tasks/own_folders.h"
#include "tools/worker/tasks/roles.h"
#include "tools/worker/tasks/tasks.h"

namespace clkiln {
namespace {

/// The driver is to find neither a build in its own cache, which would not reach the compiler, nor an application's
/// config file.
const Dispatch& open_loader_for_probe(const Environment& environment) {
  const DriverRow& row = driver_row_of(environment);
  give_driver_own_folder(environment);
  // A costly context costs seconds without the driver's cache, and the new folder is empty anyway.
  if (row.costs.costly_context)
    remove_variable(variable_name(row.environment.own_cache_off));
  else if (row.back_end != nullptr)
    put_variable(row.environment.own_cache_off);
  enter_folder("/");
  return open_loader();
}

/// For a driver that compiles for absent devices itself.
ProbeResult compare_with_absent_twin(Runtime& runtime, const Device& device) {
  try {
    const Devices both{device, device_for(runtime, {device.name})};
    for (const char* options : {"", "-cl-std=CL2.0"}) {
      const Recipe recipe{.sources = {source_showing_macros(runtime.cl, both)}, .options = options};
      std::set<std::map<std::string, std::string>> codes;
      for (const Device& one : both) {
        const OwnedContext context = make_context(runtime.cl, {one.id});
        const BuildResult result = runtime.back_ends.driver().compile(BuildRequest({recipe, context.get(), {one}}));
        if (!result.succeeded) fail("the driver does not build the probe");
        codes.insert(comparable_parts(binaries_of(runtime.cl, result.made.get(), {one.id}).at(0)));
      }
      if (codes.size() > 1) return {"the driver makes other code for it when it is absent", {device.name}};
    }
  } catch (const Error& error) {
    return {error.what()};
  }
  return {"", {device.name}};
}

ProbeResult probe_device(Runtime& runtime, const Device& device, bool is_guest) {
  const VendorCompiler* compiler = device.driver->row->back_end;
  if (compiler == nullptr) return compare_with_absent_twin(runtime, device);
  return compiler->choice == CompilerChoice::igc ? probe_igc(runtime.cl, device)
                                                 : nvidia::probe(runtime, device, is_guest);
}

ProbeResult answer_to(const ProbeRequest& request, const Settings& settings) {
  Runtime runtime(open_loader_for_probe(request.environment), settings);
  for (const Candidate& candidate : installed_devices(runtime.cl, runtime.identities, devices_to_check)) {
    const Device& device = candidate.device;
    if (device.identity != request.device_identity) continue;
    ProbeResult result = probe_device(runtime, device, request.is_guest);
    result.device = description_of(runtime.cl, device);
    if (!result.target.name.empty()) result.device.compiler_build = device_for(runtime, result.target).driver->build;
    return result;
  }
  throw NotNow("the probe does not find the device");
}

}  // namespace

void serve_probe(const Settings& settings) {
  serve_requests([&](std::string_view request) {
    try {
      return pack(ProbeReply{answer_to(unpack<ProbeRequest>(request), settings)});
    } catch (const NotNow& reason) {
      return pack(ProbeReply{.why_not_now = reason.what()});
    }
  });
}

ProbeRequest Assignment::probe_of(const std::string& device_identity) const {
  return {device_identity, job.environment, is_in_background};
}

JobReport carry_out(const ProbeTask& task, const Assignment& assignment) {
  const CacheFolder cache(assignment.settings.cache_dir);
  if (task.device_identity.empty()) return {JobReport::Result::skipped};
  try {
    await_probe(cache, assignment.job.key, assignment.probe_of(task.device_identity));
  } catch (const NotNow&) {
    return {JobReport::Result::left};
  } catch (const Error&) {
    cache.write(Part::probes, assignment.job.key, seal(ProbeResult{"the probe crashed"}));
  }
  return {};
}

}  // namespace clkiln
