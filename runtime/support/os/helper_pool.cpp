#include "runtime/support/os/helper_pool.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "runtime/support/os/helper.h"

namespace clkiln {
namespace {

constexpr Duration longest_idle = 3s;
/// Compilers leak.
constexpr size_t most_answers = 64;

}  // namespace

HelperPool::~HelperPool() {
  // Nobody waits for them to go, which takes a driver for a GPU a good part of a second.
  for (const Child& child : children_) kill(-child.process, SIGKILL);
}

HelperPool::Ticket HelperPool::ask(const std::string& kind, const Command& command, std::string_view request, Done done,
                                   size_t most) {
  auto child = std::ranges::find_if(children_, [&](const Child& one) { return !one.done && one.kind == kind; });
  if (child == children_.end()) {
    const auto idle = std::ranges::find_if(children_, [](const Child& one) { return !one.done; });
    if (children_.size() >= most && idle != children_.end()) end(idle);
    std::signal(SIGCHLD, SIG_DFL);  // where our parent ignored it, children would leave no status
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_errno("a socket to the worker");
    File ours(ends[0]);
    const File theirs(ends[1]);
    Command connected = command;
    connected.input = theirs.descriptor();
    child = children_.insert(children_.end(), {start_child(connected), std::move(ours), kind});
  }
  child->done = std::move(done);
  send_message(child->socket, request);  // if it is gone, `wait` finds that
  return child->ticket = ++last_ticket_;
}

void HelperPool::cancel(Ticket ticket) {
  const auto child = std::ranges::find(children_, ticket, &Child::ticket);
  if (child != children_.end() && child->done) end(child);
}

void HelperPool::end_idle(const std::string& kind) {
  for (auto next = children_.begin(); next != children_.end();) {
    if (const auto child = next++; !child->done && child->kind == kind) end(child);
  }
}

size_t HelperPool::busy() const {
  return std::ranges::count_if(children_, [](const Child& child) { return child.done != nullptr; });
}

int HelperPool::end(Children::iterator child) {
  const pid_t process = child->process;
  children_.erase(child);
  kill(-process, SIGKILL);  // with any linker that it has started; one that has ended keeps its status
  return wait_for(process);
}

void HelperPool::take_answer(Children::iterator child) {
  const Done done = std::exchange(child->done, nullptr);
  const std::optional<std::string> reply = receive_message(child->socket);
  child->idle = Stopwatch();
  if (!reply) {
    const int status = end(child);
    if (done) done({std::nullopt, status});
  } else if (!done || !done({reply}) || ++child->answers == most_answers) {
    end(child);
  }
}

void HelperPool::wait(Duration patience, int also) {
  std::vector<pollfd> sockets;
  for (auto next = children_.begin(); next != children_.end();) {
    const auto child = next++;
    if (!child->done && child->idle.elapsed() > longest_idle)
      end(child);
    else
      sockets.push_back({child->socket.descriptor(), POLLIN, 0});
  }
  sockets.push_back({also, POLLIN, 0});
  if (poll(sockets.data(), sockets.size(), std::chrono::ceil<std::chrono::milliseconds>(patience).count()) <= 0) return;
  for (const pollfd& socket : sockets) {
    const auto child =
        std::ranges::find(children_, socket.fd, [](const Child& one) { return one.socket.descriptor(); });
    if (socket.revents != 0 && child != children_.end()) take_answer(child);
  }
}

}  // namespace clkiln
