// Workers for what an application is waiting for: the program of a thread that would queue behind a driver's lock, and
// some of the kernels of a binary.
#pragma once

#include <atomic>

#include "runtime/jobs/job.h"
#include "runtime/support/helper_pool.h"

namespace clkiln {

class SideBuilds {
 public:
  /// The argument by which a worker knows that it is one of these.
  static constexpr const char* role = "beside";
  /// It then ends, since it holds a compiler and a context. Starting another takes up to a second.
  static constexpr Duration longest_idle = 2s;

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
  /// Returns when a worker has stored the entries, or has failed to, for whatever reason.
  void build(AheadTask task, const Driver& driver, Duration patience);
  /// Returns at once. So many workers of the lowest priority take part, less those that are still at an earlier task.
  void offer(LaunchTask task, const Driver& driver, unsigned workers);

 private:
  Command command_for(const Environment& environment) const;

  const CacheFolder& cache_;
  const Destination& destination_;
  std::atomic<unsigned> compiling_ = 0;
  HelperPool workers_;
};

}  // namespace clkiln
