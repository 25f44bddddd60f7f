// PoCL compiles again for each new shape of launch, also after a hit, and a loaded program never gives that code back.
// So we look for it in PoCL's own cache, and add it to the entry.
#pragma once

#include <mutex>
#include <set>

#include "runtime/cache/build_cache.h"
#include "runtime/model/pocl_binary.h"

namespace clkiln {

/// Adds to `binary` the paths of the code under `driver_cache` that it lacks, and with `read`, the code. Returns
/// whether there is any.
bool find_launch_code(PoclBinary& binary, const std::string& driver_cache, bool read);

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
  LaunchWatch(LaunchWatches& watches, BuildCache& cache, std::shared_ptr<const Entry> entry,
              std::shared_ptr<const Driver> driver);
  LaunchWatch(const LaunchWatch&) = delete;
  LaunchWatch& operator=(const LaunchWatch&) = delete;
  ~LaunchWatch();

  void look() const noexcept;

 private:
  LaunchWatches& watches_;
  BuildCache& cache_;
  const std::shared_ptr<const Entry> entry_;
  const std::shared_ptr<const Driver> driver_;
};

}  // namespace clkiln
