// Sums up the times of an application's launches, from their events. It never waits for one.
#pragma once

#include <map>

#include "instruments/timing/launch_shape.h"
#include "instruments/timing/profile.h"
#include "runtime/program/kernel.h"
#include "runtime/support/opencl.h"
#include "runtime/support/os/fork_safety.h"
#include "runtime/support/os/this_process.h"

namespace clkiln {

class LaunchTimes {
 public:
  struct Call {
    cl_command_queue queue = nullptr;
    cl_kernel handle = nullptr;
    /// Null for one that we do not follow.
    const Kernel* kernel = nullptr;
    LaunchShape shape;
    Time time{};
  };

  /// The sums are appended to the file at `path`, and for a trace also each span.
  LaunchTimes(Runtime& runtime, std::string path, bool traces)
      : runtime_(runtime), cl_(runtime.cl), path_(std::move(path)), traces_(traces) {}

  void add(const Call& call, OwnedEvent event);
  /// For one that ends now.
  void add_wait(const char* name, Time began_at);
  /// Takes the times of the launches that have ended. It writes the sums if a second has passed, or `at_once`.
  void collect(bool at_once);
  /// Collects for the last time, since the driver may be about to go.
  void end();

 private:
  /// The kernel, its device, and the key and options of its build.
  using Name = std::tuple<std::string, cl_device_id, CacheKey, std::string>;
  struct Launch {
    OwnedEvent event;
    KernelTimes* sum;
    /// For a trace. It starts when the launch was queued.
    Span span;
  };

  /// These need the lock.
  void forget_parents_launches();
  void write();
  void count(Launch& ended, cl_ulong queued, cl_ulong start, cl_ulong end);

  Runtime& runtime_;
  const Dispatch& cl_;
  const std::string path_;
  const bool traces_;
  Mutex mutex_;
  ForkDetector fork_;
  /// Since they were last written.
  std::map<Name, std::map<std::string, KernelTimes>> sums_by_shape_;
  std::vector<Span> spans_;
  std::map<cl_command_queue, size_t> queue_numbers_;
  std::vector<Launch> running_;
  /// Looking at all running launches for each new one would take quadratic time.
  size_t next_look_at_ = 0;
  Stopwatch since_written_;
  bool ended_ = false;
};

}  // namespace clkiln
