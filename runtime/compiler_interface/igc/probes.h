// The results of probes, as an application gets them: from the cache, or from a helper that it waits for.
#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "runtime/cache/build_cache.h"
#include "runtime/cache/store/probe_result.h"
#include "runtime/jobs/spool.h"

namespace clkiln {

/// The name under which the result for `device` is kept.
CacheKey probe_key(const Device& device);
/// Whether there is any way to compile for it without it.
bool can_be_probed(const Device& device);

class Probes {
 public:
  Probes(BuildCache& cache, const Spool& spool) : cache_(cache), spool_(spool) {}

  /// Nothing until a probe has answered.
  std::optional<ProbeResult> known(const Device& device) const;
  /// Runs the probe if need be.
  ProbeResult await(const Device& device);
  /// Leaves the probe to the finisher, if IGC might then compile for the device.
  void request(const Device& device);

 private:
  BuildCache& cache_;
  const Spool& spool_;
  /// For a cache that cannot be written.
  mutable std::mutex mutex_;
  std::map<CacheKey, ProbeResult> awaited_;
};

}  // namespace clkiln
