// Working off the spool. Each job runs in a worker process that is set up as its application was.
#pragma once

#include <set>

#include "runtime/cache/spool.h"

namespace clkiln {

/// The exit status of a worker that leaves its job to a machine that has the device.
inline constexpr int job_left = 3;

class Drain {
 public:
  explicit Drain(CacheFolder cache) : cache_(std::move(cache)) {}

  /// Runs the jobs that are due, one at a time. Returns whether others will become due.
  bool run_due();
  /// Runs this host's jobs, due or not, on all allowed cores. Returns false if `timeout`, unless zero, ran out.
  bool run_all(int64_t timeout);
  bool has_jobs() { return !jobs().empty(); }

 private:
  struct Spooled {
    std::string key;
    struct stat status;
    Job job;
  };

  std::vector<Spooled> jobs();
  bool run(const std::vector<Spooled>& jobs, unsigned width, int64_t timeout);

  const CacheFolder cache_;
  /// The files of jobs that have had their turn.
  std::set<std::pair<std::string, ino_t>> tried_;
};

/// Removes a job, unless an application has replaced its file since `status` was taken.
void retire_job(const CacheFolder& cache, const std::string& key, const struct stat& status);

}  // namespace clkiln
