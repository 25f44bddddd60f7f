// Some drivers compile again for each new shape of launch, also after a hit. A watch notices that, and has the code
// added to the entry.
#pragma once

#include <mutex>
#include <set>

#include "runtime/cache/build_cache.h"
#include "runtime/jobs/spool.h"

namespace clkiln {

class LaunchWatch;

/// The watches of a process, for programs that are never released.
struct LaunchWatches {
  void look_at_all();
  std::mutex mutex;
  std::set<const LaunchWatch*> all;
};

/// Lives as long as the code of a hit, and then spools a job if there is new code.
class LaunchWatch {
 public:
  LaunchWatch(LaunchWatches& watches, BuildCache& cache, const Spool& spool, Record entry,
              std::shared_ptr<const Driver> driver);
  LaunchWatch(const LaunchWatch&) = delete;
  LaunchWatch& operator=(const LaunchWatch&) = delete;
  ~LaunchWatch();

  void look() const noexcept;

 private:
  LaunchWatches& watches_;
  BuildCache& cache_;
  const Spool& spool_;
  const Record entry_;
  const std::shared_ptr<const Driver> driver_;
};

}  // namespace clkiln
