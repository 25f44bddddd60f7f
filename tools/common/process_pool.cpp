#include "tools/common/process_pool.h"

#include <sys/wait.h>

#include <csignal>

#include "runtime/support/files.h"

namespace clkiln {

bool ProcessPool::start(const Command& command, Done done) {
  if (!wait_until_fewer_than(width_)) return false;
  std::signal(SIGCHLD, SIG_DFL);  // where our parent ignored it, children would leave no status
  running_[start_child(command)] = std::move(done);
  return true;
}

bool ProcessPool::wait_until_fewer_than(size_t count) {
  while (running_.size() >= count) {
    if (timeout_ > 0 && stopwatch_.microseconds() > timeout_) return false;
    int status = 0;
    const pid_t ended = waitpid(-1, &status, timeout_ > 0 ? WNOHANG : 0);
    if (ended < 0 && errno != EINTR) fail_errno("waiting for the worker");
    if (ended == 0) sleep_microseconds(milliseconds(5));
    if (const auto child = running_.extract(ended)) child.mapped()(exit_status(status));
  }
  return true;
}

}  // namespace clkiln
