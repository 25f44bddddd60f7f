// Workers that outlast the process that started them by a few seconds, and so can serve the next one. Each listens on
// a socket that has a name but is no file, and takes one request at a time.
#pragma once

#include "runtime/support/os/process.h"

namespace clkiln {

/// Any user can take any name, so both sides look. Returns zero for another user's.
ProcessId own_process_behind(int socket);
/// What decides the files and the processes that `process` sees.
std::string view_of(const std::string& process);
/// All that a new process would inherit from this one, apart from its variables and its folder: the user, the
/// container, the control group, the cores and the priority.
std::string circumstances_of_this_process();

/// A row of workers that can stand in for each other. One that is not running is started when it is needed.
struct SharedWorkers {
  /// A worker then ends, since it holds a compiler and a context.
  static constexpr Duration longest_idle = 3s;

  /// Equal for processes that may have the same workers.
  std::string name;
  Command command;
  unsigned count = 0;

  /// Gives `request` to one for which nobody else is waiting, and returns when that has done it. Throws Error if there
  /// is none, or if it dies, falls silent or takes longer than `patience`.
  void ask(std::string_view request, Duration patience) const;
  /// Gives `request` to all of them, and does not wait. Throws Error if one cannot take it.
  void post(std::string_view request) const;
};

}  // namespace clkiln
