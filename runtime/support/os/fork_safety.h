// A child of `fork` has only the thread that forked. So it must inherit no lock that another thread held, and must not
// take its parent's work for its own.
#pragma once

#include <mutex>
#include "runtime/support/os/this_process.h"

namespace clkiln {

/// A fork waits until no thread holds any of these. So none may be held during a compile, in which a driver may fork.
class Mutex {
 public:
  void lock();
  bool try_lock();
  void unlock();

 private:
  std::mutex mutex_;
};

/// Until this is called, a Mutex is an ordinary one. Further calls do nothing.
void make_forks_wait_for_mutexes();

class ForkDetector {
 public:
  /// Whether it was made in a parent of this process.
  bool has_forked() const { return process_ != this_process(); }

 private:
  ProcessId process_ = this_process();
};

}  // namespace clkiln
