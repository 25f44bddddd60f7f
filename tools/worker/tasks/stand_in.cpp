#include "tools/worker/tasks/stand_in.h"

#include <future>

#include "runtime/support/os/helper.h"
#include "tools/lib/machine/absent_devices.h"
#include "tools/lib/os/serving.h"

namespace clkiln {
namespace {

/// It goes on from one job to the next.
std::shared_future<ProbeResult> probe_beside(const CacheFolder& cache, const CacheKey& key,
                                             const ProbeRequest& request) {
  static auto& probes = *new std::map<CacheKey, std::shared_future<ProbeResult>>;
  if (!probes.contains(key)) probes[key] = std::async(std::launch::async, await_probe, cache, key, request);
  return probes.at(key);
}

}  // namespace

StandIn stand_in_for(const DeviceDescription& device, Runtime& runtime, const Assignment& assignment) {
  const CacheFolder& cache = runtime.cache.folder();
  const CacheKey key = probe_key(device);
  if (const std::optional<ProbeResult> probed = stored_probe(cache, key))
    return {device_as_probed(runtime, *probed), probed->target};

  const std::shared_future<ProbeResult> probe = probe_beside(cache, key, assignment.probe_of(device.identity));
  ProbeResult expected{.target = targets_named(runtime.settings, device.target_name).at(0), .device = device};
  expected.device.compiler_build = device_for(runtime, expected.target).driver->build;
  const auto await = [probe, target = expected.target](Duration patience) {
    if (patience > 0s) report_progress();  // its core is free for another job
    if (probe.wait_for(patience) != std::future_status::ready) return false;
    if (!probe.get().objection.empty()) fail("{}", probe.get().objection);
    if (probe.get().target != target) fail("the driver calls its compiler in another way than was expected");
    return true;
  };
  await(0s);
  return {device_as_probed(runtime, expected), expected.target, await};
}

}  // namespace clkiln
