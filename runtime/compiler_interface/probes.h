// The results of probes: from the cache, or from a helper that runs the probe.
#pragma once

#include <map>
#include <optional>

#include "runtime/cache/build_cache.h"
#include "runtime/cache/store/probe_result.h"
#include "runtime/jobs/spool.h"
#include "runtime/support/os/fork_safety.h"

namespace clkiln {

/// The probe cannot run now, but may on another day.
class NotNow : public Error {
 public:
  using Error::Error;
};

struct ProbeRequest {
  std::string device_identity;
  Environment environment;
  /// Nobody has asked for it, so it must take nothing from a GPU that an application may need.
  bool is_guest = false;
  CLKILN_FIELDS(device_identity, environment, is_guest)
};

struct ProbeReply {
  ProbeResult result;
  std::string why_not_now;
  CLKILN_FIELDS(result, why_not_now)
};

/// Without the compiler's build, which a probe adds.
DeviceDescription description_of(const Dispatch& cl, const Device& device);
/// The name under which the result for a device is kept.
CacheKey probe_key(const DeviceDescription& device);
/// Whether there is any way to compile for it without it.
bool can_be_probed(const Device& device);

std::optional<ProbeResult> stored_probe(const CacheFolder& cache, const CacheKey& key);
/// Unless the result is stored, it runs the probe and stores that, or waits for a process that does. Throws NotNow, or
/// Error if the probe has crashed.
ProbeResult await_probe(const CacheFolder& cache, const CacheKey& key, const ProbeRequest& request);

/// For the devices of this process.
class Probes {
 public:
  Probes(const Dispatch& cl, BuildCache& cache, const Spool& spool) : cl_(cl), cache_(cache), spool_(spool) {}

  /// Nothing until a probe has answered.
  std::optional<ProbeResult> known(const Device& device) const;
  /// Runs the probe if need be.
  ProbeResult await(const Device& device);
  /// Leaves the probe to the finisher, if a vendor's compiler might then compile for the device.
  void request(const Device& device);

 private:
  /// Empty for a device that no probe can be made for.
  CacheKey key_for(const Device& device) const;
  std::optional<ProbeResult> known(const Device& device, const CacheKey& key) const;

  const Dispatch& cl_;
  BuildCache& cache_;
  const Spool& spool_;
  mutable Mutex mutex_;
  std::map<CacheKey, ProbeResult> awaited_;
};

}  // namespace clkiln
