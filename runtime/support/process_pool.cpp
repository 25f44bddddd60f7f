#include "runtime/support/process_pool.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace clkiln {

void ProcessPool::start(Command command, Done done) {
  std::signal(SIGCHLD, SIG_DFL);  // where our parent ignored it, children would leave no status
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_errno("a pipe to the worker");
  File ours(ends[0]);
  const File theirs(ends[1]);
  command.output = theirs.descriptor();
  children_.push_back({start_child(command), std::move(ours), std::move(done)});
}

void ProcessPool::wait(Duration patience) {
  std::vector<pollfd> pipes;
  for (const Child& child : children_) pipes.push_back({child.pipe.descriptor(), POLLIN, 0});
  if (poll(pipes.data(), pipes.size(), std::chrono::ceil<std::chrono::milliseconds>(patience).count()) <= 0) return;
  auto next = children_.begin();
  for (const pollfd& pipe : pipes) {
    const auto child = next++;
    std::array<char, 4096> block{};
    const ssize_t count = pipe.revents != 0 ? read(pipe.fd, block.data(), block.size()) : -1;
    if (count > 0) child->output.append(block.data(), count);
    if (count != 0) continue;
    const Child ended = std::move(*child);
    children_.erase(child);
    ended.done(wait_for(ended.process), ended.output);
  }
}

}  // namespace clkiln
