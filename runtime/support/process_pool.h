// Runs commands side by side, each in a process of its own.
#pragma once

#include <functional>
#include <list>

#include "runtime/support/files.h"
#include "runtime/support/process.h"

namespace clkiln {

/// It waits only for its own children.
class ProcessPool {
 public:
  using Done = std::function<void(int exit_status, const std::string& output)>;

  void start(Command command, Done done);
  size_t running() const { return children_.size(); }
  /// Waits for at most `patience`, and calls `done` for each process that has ended.
  void wait(Duration patience);

 private:
  struct Child {
    pid_t process;
    File pipe;
    Done done;
    std::string output;
  };
  std::list<Child> children_;
};

}  // namespace clkiln
