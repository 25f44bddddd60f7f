// The jobs that wait in a cache's folder, as the process that makes them sees them.
#pragma once

#include <atomic>

#include "runtime/jobs/job.h"

namespace clkiln {

/// How long a job waits for further launches, or for the finisher of its own host.
inline constexpr Duration quiet_period = 30s;

class Spool {
 public:
  /// Without `wakes_finisher`, a scheduler is at work already, and will find the new jobs.
  Spool(CacheFolder cache, Destination destination, bool wakes_finisher)
      : cache_(std::move(cache)), destination_(std::move(destination)), wakes_finisher_(wakes_finisher) {}

  /// Replaces any other job for this key and destination, and wakes the finisher.
  void add(const CacheKey& key, Task task, const Driver& driver) const;
  /// Does nothing if there is no destination.
  void add_upload(const CacheKey& key, UploadTask task = {}) const;
  /// Whether this user has a job for `key` waiting.
  bool holds(const CacheKey& key) const;
  /// The same, and if so it wakes the finisher: that of the job's own application may have been killed.
  bool resume(const CacheKey& key, const Driver& driver) const;
  /// Starts the finisher, unless it is running. It inherits the secrets that no job may hold, so each host, user,
  /// destination and result of unstored_values_of has its own.
  void wake_finisher(const std::string& unstored_values = "") const;
  /// The lock that the finisher holds while it lives. A closed File if it is running.
  [[nodiscard]] File lock_of_finisher(const std::string& unstored_values = "") const;
  /// Where the finisher may be killed along with this process, this waits for a while until the jobs are done.
  void finish_before_exit() const noexcept;
  const Destination& destination() const { return destination_; }

 private:
  std::string file_name(const CacheKey& key) const;

  const CacheFolder cache_;
  const Destination destination_;
  const bool wakes_finisher_;
  mutable std::atomic<bool> has_needed_finisher_ = false;
};

}  // namespace clkiln
