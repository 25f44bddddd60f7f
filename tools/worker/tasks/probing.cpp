// Finding out whether a device can be compiled for in its absence, and the worker's other dealings with IGC.

#include <set>

#include "runtime/drivers/asking.h"
#include "runtime/drivers/binaries.h"
#include "runtime/support/envelope.h"
#include "runtime/support/os/system.h"
#include "tools/lib/machine/absent_devices.h"
#include "tools/lib/machine/device_choice.h"
#include "tools/worker/igc/ocloc.h"
#include "tools/worker/igc/probe.h"
#include "tools/worker/igc/translation.h"
#include "tools/worker/tasks/own_folders.h"
#include "tools/worker/tasks/roles.h"
#include "tools/worker/tasks/tasks.h"

namespace clkiln {
namespace {

/// The driver is to find neither a build in its own cache, which would not reach IGC, nor an application's config file.
const Dispatch& open_loader_for_probe() {
  put_variable(IgcCompiler::row().environment.own_cache_off);
  enter_folder("/");
  return open_loader();
}

/// A source whose code shows the value of each macro that the driver may define for one of `devices`.
std::string source_showing_macros(const Dispatch& cl, const Devices& devices) {
  std::string names = "__OPENCL_VERSION__ __OPENCL_C_VERSION__ __IMAGE_SUPPORT__ FP_FAST_FMA FP_FAST_FMAF";
  for (const Device& device : devices) names += " " + ask(cl.clGetDeviceInfo, CL_DEVICE_EXTENSIONS, device.id).text();
  std::string source = "#define TEXT(x) #x\n#define VALUE(x) TEXT(x)\nconstant char macros[] =\n";
  for (const std::string& name : split(names, " ")) source += fmt::format("  VALUE({}) \" \"\n", name);
  return source + R"(;
kernel void k(global float* v, int n) {
  local float tile[64];
  tile[get_local_id(0)] = sqrt(v[get_global_id(0)]) / macros[n];
  barrier(CLK_LOCAL_MEM_FENCE);
  v[get_global_id(0)] = tile[n];
})";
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

std::optional<ProbeResult> probe(Runtime& runtime, const std::string& identity) {
  for (const Candidate& candidate : installed_devices(runtime.cl, runtime.identities, devices_to_check)) {
    const Device& device = candidate.device;
    if (device.identity != identity) continue;
    const Driver& driver = *device.driver;
    ProbeResult result =
        driver.row->back_end.empty() ? compare_with_absent_twin(runtime, device) : probe_igc(runtime.cl, device);
    result.device = {
        device.name, identity, driver.build,
        storable_variables(code_variables(driver.row->environment, driver.variables_at_start), driver.build),
        result.target.name.empty() ? "" : device_for(runtime, result.target).driver->build};
    return result;
  }
  return std::nullopt;
}

}  // namespace

void serve_igc() {
  serve_requests([](std::string_view request) { return pack(run_igc(unpack<IgcRequest>(request))); });
}

void serve_ocloc() {
  serve_requests([](std::string_view request) { return pack(ask_ocloc(unpack<OclocRequest>(request))); });
}

void serve_probe(const Settings& settings) {
  serve_requests([&](std::string_view identity) {
    Runtime runtime(open_loader_for_probe(), settings);
    return pack(probe(runtime, std::string(identity)).value_or(ProbeResult{"the probe does not find the device"}));
  });
}

JobReport carry_out(const ProbeTask& task, const Assignment& assignment) {
  const CacheFolder cache(assignment.settings.cache_dir);
  if (task.device_identity.empty() || read_record<ProbeResult>(cache.path(Part::probes, assignment.job.key)))
    return {JobReport::Result::skipped};
  give_driver_own_folder(assignment.job.environment);
  Runtime runtime(open_loader_for_probe(), assignment.bench.plain_settings(), assignment.job.destination);
  const std::optional<ProbeResult> result = probe(runtime, task.device_identity);
  if (!result) return {JobReport::Result::left};
  cache.write(Part::probes, assignment.job.key, seal(*result));
  return {};
}

}  // namespace clkiln
