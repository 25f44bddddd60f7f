// This process: who it is, its signals, and how it ends.
#pragma once

#include <csignal>
#include <optional>

#include "runtime/support/text.h"

namespace clkiln {

using ProcessId = int32_t;

ProcessId this_process();
uint32_t this_user();
bool is_our_group(uint32_t group);
/// The home folder of the superuser.
std::string home_of_root();

/// Whether a process that loses its parent becomes our child, as it does for the first process of a container.
bool adopts_orphans();
/// Whether a container may end with this process, and kill all others in it.
bool may_end_its_container();
/// valgrind ends a process over some system calls, and complains of others.
bool is_under_valgrind();

/// What `address` points to, or nothing if it is no address of this process. Throws Error if the system does not tell.
std::optional<void*> pointer_at(const void* address);

/// The processor time that a thread or the process has used. Any thread may read it.
class ProcessorClock {
 public:
  static ProcessorClock of_this_thread();
  static ProcessorClock of_this_process();
  Duration time_used() const;
  /// With that of the process's children that have ended, such as a driver's linker.
  Duration time_used_with_children() const;

 private:
  explicit ProcessorClock(clockid_t id) : id_(id) {}
  clockid_t id_;
};

/// The signals that a thread blocks.
class SignalMask {
 public:
  static SignalMask of_this_thread();
  /// That of Mesa's threads: all but the two faults which virtual machines and sandboxes handle in the usual course.
  static SignalMask of_a_worker_thread();
  void apply_to_this_thread() const;
  bool blocks(int signal) const;

 private:
  sigset_t blocked_{};
};

/// While it lives, this thread takes no signal, and nor will a thread that it starts.
class BlockedSignals {
 public:
  BlockedSignals();
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals();

 private:
  sigset_t before_{};
};

}  // namespace clkiln
