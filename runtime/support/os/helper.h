// Another process of ours, which does what must not run in this one. It answers one request at a time over a socket.
#pragma once

#include <functional>
#include <optional>

#include "runtime/support/os/files.h"
#include "runtime/support/os/fork_safety.h"
#include "runtime/support/os/process.h"
#include "runtime/support/os/wire.h"

namespace clkiln {

/// The process ends once this has gone.
class Helper {
 public:
  enum class Kinship {
    /// For a guest, whose application must not notice it.
    detached,
    /// It can be stopped at once, and tells how it ended.
    child
  };

  Helper(Command command, Kinship kinship);
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;
  ~Helper();

  /// Throws Error if the helper ends or patience does. It is then of no further use.
  std::string ask(std::string_view request, Patience& patience);

  // For one who waits for several helpers at once.
  void send(std::string_view request);
  /// It can be read once the reply is there, or the helper has ended.
  int descriptor() const { return socket_.descriptor(); }
  /// Whether all that can be read is a sign of progress, which it takes.
  [[nodiscard]] bool take_progress();
  /// Nothing if the helper has ended.
  std::optional<std::string> receive();

  size_t requests_so_far() const { return requests_; }
  /// For an idle one: whether it lives, and is still this process's to ask.
  bool is_ready();
  /// Stops a child, and returns its exit status.
  int stop();

 private:
  File socket_;
  FileId socket_id_;
  /// Holds what a detached helper has printed.
  File errors_;
  const ForkDetector fork_;
  ProcessId child_ = 0;
  size_t requests_ = 0;
};

}  // namespace clkiln
