// Starting other programs.
#pragma once

#include <sys/types.h>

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

}  // namespace clkiln
