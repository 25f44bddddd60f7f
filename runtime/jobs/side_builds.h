// Some drivers hold one lock around their compiler. While one thread is in there, others have workers build for them.
#pragma once

#include <atomic>

#include "runtime/jobs/job.h"
#include "runtime/support/os/helper.h"

namespace clkiln {

class SideBuilds {
 public:
  /// Counts a thread as compiling, for as long as it lives.
  class Turn {
   public:
    explicit Turn(SideBuilds& builds) : others(builds.compiling_++), count_(builds.compiling_) {}
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { --count_; }

    const unsigned others;

   private:
    std::atomic<unsigned>& count_;
  };

  SideBuilds(const CacheFolder& cache, const Destination& destination);

  /// Returns when a worker has stored the entries, or has failed to, for whatever reason.
  void build(AheadTask task, const Driver& driver, Duration patience);

 private:
  const Destination& destination_;
  std::atomic<unsigned> compiling_ = 0;
  /// Workers are set up as for the first of these builds.
  std::once_flag first_;
  Environment environment_;
  Helpers workers_;
};

}  // namespace clkiln
