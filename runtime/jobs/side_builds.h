// Workers for what an application is waiting for, or soon will: a program that its own process would build more slowly,
// and the code for launches. Applications that are set up alike have the same workers.
#pragma once

#include <atomic>

#include "runtime/jobs/job.h"
#include "runtime/support/os/shared_workers.h"

namespace clkiln {

class SideBuilds {
 public:
  /// The argument by which a worker knows that it is one of these.
  static constexpr const char* role = "beside";

  /// Counts a thread as compiling, for as long as it lives.
  class Turn {
   public:
    explicit Turn(SideBuilds& builds) : others(builds.compiling_++), count_(builds.compiling_) {}
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { --count_; }

    /// The threads that were compiling when this one began.
    const unsigned others;

   private:
    std::atomic<unsigned>& count_;
  };

  SideBuilds(const CacheFolder& cache, const Destination& destination) : cache_(cache), destination_(destination) {}

  unsigned threads_compiling() const { return compiling_; }

  /// Whether this process has yet to start the driver's compiler, and gains by leaving it so. A worker costs a little
  /// for each program.
  bool may_spare_compiler() const { return !has_own_compiler_ && builds_by_workers_ < 20; }
  void note_own_compiler() { has_own_compiler_ = true; }
  /// Tells the processes that come next that this one has had to start `driver`'s compiler, or would have had to.
  void note_first_build(const Driver& driver) const;
  /// Whether one has told so a moment ago, so that a worker is running or is likely to be needed again.
  bool first_builds_keep_coming(const Driver& driver) const;

  /// Returns whether one of so many `workers` has carried it out. Its entries may be missing even so.
  [[nodiscard]] bool build(AheadTask task, const Driver& driver, unsigned workers, Duration patience);
  /// Returns at once. So many workers of the lowest priority take part.
  void offer(LaunchTask task, const Driver& driver, unsigned workers) const;

 private:
  JobOrder order_for(Task task, const Driver& driver) const;
  SharedWorkers workers_for(const Environment& environment, bool yields, unsigned count) const;
  std::string name_of_builders(const Driver& driver) const;

  const CacheFolder& cache_;
  const Destination& destination_;
  std::atomic<unsigned> compiling_ = 0;
  std::atomic<unsigned> builds_by_workers_ = 0;
  std::atomic<bool> has_own_compiler_ = false;
};

/// For checks: the next process acts as if the latest first build had just ended.
void pretend_recent_first_build(const CacheFolder& cache);

}  // namespace clkiln
