// Helpers that work at the same time for one thread. Each is our child, and is kept for further requests of its kind.
#pragma once

#include <functional>
#include <list>

#include "runtime/support/os/files.h"
#include "runtime/support/os/process.h"

namespace clkiln {

class HelperPool {
 public:
  struct Answer {
    /// Nothing if the helper ended first, with `status`.
    std::optional<std::string> reply;
    int status = 0;
  };
  /// Returns whether the helper may have another request.
  using Done = std::function<bool(const Answer&)>;
  using Ticket = uint64_t;

  HelperPool() = default;
  HelperPool(const HelperPool&) = delete;
  HelperPool& operator=(const HelperPool&) = delete;
  ~HelperPool();

  /// Gives `request` to an idle helper of this `kind`, or else starts `command` as one. That may take the place of
  /// another idle one, so that there are at most `most`.
  Ticket ask(const std::string& kind, const Command& command, std::string_view request, Done done, size_t most);
  /// Ends the helper that works on this request. Its `done` is not called.
  void cancel(Ticket ticket);
  void end_idle(const std::string& kind);
  size_t busy() const;
  /// Calls `done` for the requests that end within `patience`, or until `also` can be read. Ends helpers that have
  /// been idle for some seconds.
  void wait(Duration patience, int also = -1);

 private:
  struct Child {
    pid_t process;
    File socket;
    std::string kind;
    /// Empty while it is idle.
    Done done;
    Ticket ticket = 0;
    size_t answers = 0;
    Stopwatch idle;
  };
  using Children = std::list<Child>;

  int end(Children::iterator child);
  void take_answer(Children::iterator child);

  Children children_;
  Ticket last_ticket_ = 0;
};

}  // namespace clkiln
