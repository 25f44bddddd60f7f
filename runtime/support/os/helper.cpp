#include "runtime/support/os/helper.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <thread>

#include "runtime/support/os/system.h"

namespace clkiln {
namespace {

// A message is its size and then its bytes. This size alone is a sign of progress.
constexpr uint64_t progress_mark = ~uint64_t{0};
constexpr uint64_t largest_message = uint64_t{2} << 30;

/// Moves messages over a socket. The functions return false when the other side is gone.
class Wire {
 public:
  explicit Wire(int socket, Helpers::Patience* patience = nullptr) : socket_(socket), patience_(patience) {}

  bool send_size(uint64_t size) { return move(POLLOUT, reinterpret_cast<char*>(&size), sizeof size); }
  bool send(std::string_view message) {
    return send_size(message.size()) && move(POLLOUT, const_cast<char*>(message.data()), message.size());
  }

  bool receive(std::string& message) {
    uint64_t size = progress_mark;
    while (size == progress_mark) {
      if (!move(POLLIN, reinterpret_cast<char*>(&size), sizeof size)) return false;
    }
    if (size > largest_message) return false;
    message.resize(size);
    return move(POLLIN, message.data(), size);
  }

 private:
  bool move(short direction, char* bytes, size_t size) {
    while (size > 0) {
      wait_until_ready(direction);
      const ssize_t count = direction == POLLIN ? recv(socket_, bytes, size, MSG_DONTWAIT)
                                                : ::send(socket_, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);
      if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
      if (count <= 0) return false;
      bytes += count;
      size -= static_cast<size_t>(count);
    }
    return true;
  }

  void wait_until_ready(short direction) {
    pollfd wanted{socket_, direction, 0};
    const Stopwatch silence;
    for (Duration left = 1h; true;) {
      if (patience_ != nullptr)
        left = std::min(patience_->silence - silence.elapsed(), patience_->in_all - stopwatch_.elapsed());
      if (left <= 0s) {
        patience_->silence = 0s;
        throw OutOfPatience("did not answer in " + readable_time(stopwatch_.elapsed()));
      }
      if (poll(&wanted, 1, std::chrono::ceil<std::chrono::milliseconds>(std::min<Duration>(left, 1h)).count()) > 0)
        break;
    }
    // A prompt answer uses up nothing, nor do the pauses of a transfer that has begun.
    if (patience_ != nullptr && !heard_ && silence.elapsed() > 20ms) patience_->silence -= silence.elapsed();
    heard_ = direction == POLLIN;
  }

  const int socket_;
  Helpers::Patience* const patience_;
  const Stopwatch stopwatch_;
  bool heard_ = false;
};

}  // namespace

Helpers::Helper Helpers::take() {
  // Only ever tried: after a fork, the thread that holds it may not exist.
  for (const std::unique_lock lock(mutex_, std::try_to_lock); lock && !idle_.empty();) {
    Helper helper = std::move(idle_.back());
    idle_.pop_back();
    struct stat status {};
    pollfd ended{helper.socket.descriptor(), POLLIN, 0};
    if (fstat(ended.fd, &status) != 0 || status.st_ino != helper.socket_id) {  // the application closed our descriptors
      helper.socket.forget();
      helper.errors.forget();
    } else if (helper.owner == getpid() && poll(&ended, 1, 0) == 0) {
      return helper;
    }
  }
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_errno("cannot be started");
  Helper helper{File(ends[0]), File(memfd_create("clkiln", MFD_CLOEXEC)), getpid(), 0};
  const File theirs(ends[1]);
  helper.socket_id = helper.socket.status().st_ino;
  Command command = command_();
  command.input = theirs.descriptor();
  command.errors = helper.errors.descriptor();
  start_detached(command);
  return helper;
}

std::string Helpers::ask(std::string_view request, Patience& patience) {
  Helper helper = take();
  const off_t printed_before = helper.errors ? helper.errors.status().st_size : 0;
  Wire wire(helper.socket.descriptor(), &patience);
  std::string reply;
  if (!wire.send(request) || !wire.receive(reply)) {
    const std::string printed = helper.errors ? helper.errors.read_at(printed_before, 4096) : "";
    fail("crashed or exited{}{}", printed.empty() ? "" : ": ", trim(printed));
  }
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) idle_.push_back(std::move(helper));
  return reply;
}

bool send_message(const File& socket, std::string_view message) { return Wire(socket.descriptor()).send(message); }

std::optional<std::string> receive_message(const File& socket) {
  std::string message;
  return Wire(socket.descriptor()).receive(message) ? std::optional(std::move(message)) : std::nullopt;
}

void serve_requests(const std::function<std::string(std::string_view)>& answer) {
  std::thread([] {
    pollfd gone{STDIN_FILENO, POLLRDHUP, 0};
    while (poll(&gone, 1, -1) <= 0) continue;
    _exit(0);
  }).detach();
  Wire wire(STDIN_FILENO);
  for (std::string request; wire.receive(request) && wire.send(answer(request));) continue;
  _exit(0);
}

void report_progress() { Wire(STDIN_FILENO).send_size(progress_mark); }

}  // namespace clkiln
