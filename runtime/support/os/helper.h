// Asking another process of ours to do what must not run in this one.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/support/os/files.h"
#include "runtime/support/os/process.h"

namespace clkiln {

class OutOfPatience : public Error {
 public:
  using Error::Error;
};

/// A helper answers one request at a time, and lives as long as we do. Threads that ask at once each get their own.
class Helpers {
 public:
  /// `command` is called for each helper that is started.
  explicit Helpers(std::function<Command()> command) : command_(std::move(command)) {}

  struct Patience {
    /// How long the helper may be silent. What the request uses of it is taken off.
    Duration silence;
    /// How long it may take while it reports progress.
    Duration in_all;
  };
  /// Throws Error if the helper ends or patience does. The next request then gets a new one.
  std::string ask(std::string_view request, Patience& patience);

 private:
  struct Helper {
    File socket;
    /// Holds what the helper printed.
    File errors;
    pid_t owner;
    ino_t socket_id;
  };
  Helper take();

  const std::function<Command()> command_;
  std::mutex mutex_;
  std::vector<Helper> idle_;
};

/// One message over a helper's socket, for as long as that takes. Both fail only if the other side is gone.
bool send_message(const File& socket, std::string_view message);
std::optional<std::string> receive_message(const File& socket);

/// The helper's side: answers requests, and ends the process as soon as the other side is gone.
[[noreturn]] void serve_requests(const std::function<std::string(std::string_view)>& answer);
/// While answering: says that the work is moving.
void report_progress();

}  // namespace clkiln
