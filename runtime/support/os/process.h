// Starting other programs.
#pragma once

#include <sys/types.h>

#include <csignal>

#include "runtime/support/text.h"

namespace clkiln {

/// A program to start. It holds none of our descriptors but those given here; -1 stands for /dev/null.
struct Command {
  Strings arguments;
  Strings variables;
  int input = -1;
  int output = -1;
  int errors = -1;
};

/// Starts a child in its own session.
pid_t start_child(const Command& command);
/// Starts a program that is not our child: we get no SIGCHLD for it, and `wait` never sees it.
void start_detached(const Command& command);
/// The child's exit status, or 128 plus the signal that ended it.
int wait_for(pid_t child);
int exit_status(int wait_status);

/// Names a living process across reuse of its id. Empty once the process has ended.
std::string process_identity(pid_t process);

/// The null-terminated array that `exec` takes. It points into `strings`.
std::vector<char*> c_strings(const Strings& strings);

/// While it lives, this thread takes no signal, and nor will a thread that it starts.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace clkiln
