// Starting other programs.
#pragma once

#include <optional>

#include "runtime/support/os/this_process.h"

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
ProcessId start_child(const Command& command);
/// Starts a program that is not our child: we get no SIGCHLD for it, and `wait` never sees it.
void start_detached(const Command& command);
/// For a copy of this process that starts no other program.
void close_all_descriptors(int first = 0);
/// The child's exit status, or 128 plus the signal that ended it.
int wait_for(ProcessId child);
/// The same, but after `patience` it kills the child with all that this has started, and gives nothing.
std::optional<int> wait_for(ProcessId child, Duration patience);
int exit_status(int wait_status);
/// Whether a child with this status was ended by somebody else, and did not fail by itself.
bool was_stopped(int status);

/// Names a living process across reuse of its id. Empty once the process has ended.
std::string process_identity(ProcessId process);

/// The null-terminated array that `exec` takes. It points into `strings`.
std::vector<char*> c_strings(const Strings& strings);

}  // namespace clkiln
