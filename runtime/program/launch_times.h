// Sums up the times of an application's launches, from their events. It never waits for one.
#pragma once

#include <map>
#include <mutex>

#include "runtime/cache/journal/profile.h"
#include "runtime/support/opencl.h"
#include "runtime/support/os/this_process.h"

namespace clkiln {

class LaunchTimes {
 public:
  using OwnedEvent = Owned<cl_event, &Dispatch::clReleaseEvent>;

  /// The sums are appended to the file at `path`.
  LaunchTimes(const Dispatch& cl, std::string application, std::string path)
      : cl_(cl), application_(std::move(application)), path_(std::move(path)) {}

  void add(cl_command_queue queue, cl_kernel kernel, const CacheKey& key, OwnedEvent event);
  /// Takes the times of the launches that have ended. It writes the sums if a second has passed, or `at_once`.
  void collect(bool at_once);
  /// Collects for the last time, since the driver may be about to go.
  void end();

  std::mutex& mutex() { return mutex_; }

 private:
  using Name = std::tuple<std::string, cl_device_id, CacheKey>;
  struct Launch {
    OwnedEvent event;
    KernelTimes* sum;
  };

  /// These need the lock.
  void forget_parents_launches();
  void write();

  const Dispatch& cl_;
  const std::string application_;
  const std::string path_;
  std::mutex mutex_;
  ForkDetector fork_;
  /// Since they were last written.
  std::map<Name, KernelTimes> sums_;
  std::vector<Launch> running_;
  /// Looking at all running launches for each new one would take quadratic time.
  size_t next_look_at_ = 0;
  Stopwatch since_written_;
  bool ended_ = false;
};

}  // namespace clkiln
