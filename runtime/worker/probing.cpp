// The worker's dealings with IGC.
#include "runtime/compiler_interface/igc/host/probe.h"
#include "runtime/compiler_interface/igc/host/translation.h"
#include "runtime/machine/loader.h"
#include "runtime/support/envelope.h"
#include "runtime/worker/roles.h"
#include "runtime/worker/tasks.h"

namespace clkiln {

void serve_igc() {
  serve_requests([](std::string_view request) { return pack(run_igc(unpack<IgcRequest>(request))); });
}

void serve_probe(const Settings& settings) {
  serve_requests([&](std::string_view identity) {
    Runtime runtime(open_loader(), settings);
    const std::optional<Device> device = find_device(runtime, std::string(identity));
    return pack(device ? probe(runtime.cl, *device) : ProbeResult{"the probe does not find the device"});
  });
}

JobReport carry_out(const ProbeTask& task, const Assignment& assignment) {
  if (task.device_identity.empty()) return {JobReport::Result::skipped};
  Runtime runtime(open_loader(), assignment.plain_settings(), assignment.job.destination);
  const std::optional<Device> device = find_device(runtime, task.device_identity);
  if (!device) return {JobReport::Result::left};
  if (!runtime.back_ends.probes.known(*device))
    runtime.cache.folder().write(Part::probes, assignment.job.key, seal(probe(runtime.cl, *device)));
  return {};
}

}  // namespace clkiln
