// Some drivers compile again for each new shape of launch, also after a hit. A watch notices that, and adds the code to
// the entry.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "runtime/jobs/job.h"
#include "runtime/support/os/this_process.h"

namespace clkiln {

struct Runtime;
class LaunchWatch;

/// The watches of a process.
class LaunchWatches {
 public:
  explicit LaunchWatches(Runtime& runtime) : runtime_(runtime) {}

  /// For an entry that this process has just made. Its launches may end after its program has gone, so there is one
  /// more look at the end. A job stands in for that, in case the process ends abruptly.
  void expect_launches(const Entry& entry, const std::shared_ptr<const Driver>& driver);
  /// At the end of the process.
  void look_at_all() noexcept;
  std::mutex& mutex() { return mutex_; }

 private:
  friend LaunchWatch;

  Runtime& runtime_;
  std::mutex mutex_;
  std::set<const LaunchWatch*> living_;
  std::map<CacheKey, std::shared_ptr<const Driver>> expected_;
  const ProcessId process_ = this_process();
};

/// Lives as long as the code of a program, and then takes what is new.
class LaunchWatch {
 public:
  LaunchWatch(LaunchWatches& watches, Record entry, std::shared_ptr<const Driver> driver);
  LaunchWatch(const LaunchWatch&) = delete;
  LaunchWatch& operator=(const LaunchWatch&) = delete;
  ~LaunchWatch();

  void look() const noexcept;

 private:
  LaunchWatches& watches_;
  const Record entry_;
  const std::shared_ptr<const Driver> driver_;
};

/// Adds to the entry of `key` the code that launches have left in the driver's own cache, if there is any.
void take_launch_code(Runtime& runtime, const DriverRow& row, const CacheKey& key, const LaunchCodeTask& task,
                      Event& event);

}  // namespace clkiln
