// Runs commands side by side, each in a process of its own.
#pragma once

#include <functional>
#include <map>

#include "runtime/support/process.h"
#include "runtime/support/system.h"

namespace clkiln {

class ProcessPool {
 public:
  using Done = std::function<void(int exit_status)>;

  /// A `timeout` of zero is none.
  explicit ProcessPool(unsigned width, int64_t timeout = 0) : width_(width), timeout_(timeout) {}

  /// Waits for room first. These two return false once the time is up, and leave what is running to go on.
  bool start(const Command& command, Done done);
  bool finish() { return wait_until_fewer_than(1); }

 private:
  bool wait_until_fewer_than(size_t count);

  const unsigned width_;
  const int64_t timeout_;
  const Stopwatch stopwatch_;
  std::map<pid_t, Done> running_;
};

}  // namespace clkiln
