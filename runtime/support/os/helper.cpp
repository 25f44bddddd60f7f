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
  explicit Wire(int socket, Patience* patience = nullptr) : socket_(socket), patience_(patience) {}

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
    while (true) {
      Duration left = 1h;
      if (patience_ != nullptr)
        left = std::min({left, patience_->silence - silence.elapsed(), patience_->in_all - stopwatch_.elapsed()});
      if (left <= 0s) {
        patience_->silence = 0s;
        throw OutOfPatience("did not answer in " + readable_time(stopwatch_.elapsed()));
      }
      if (poll(&wanted, 1, std::chrono::ceil<std::chrono::milliseconds>(left).count()) > 0) break;
    }
    // A prompt answer uses up nothing, nor do the pauses of a transfer that has begun.
    if (patience_ != nullptr && !heard_ && silence.elapsed() > 20ms) patience_->silence -= silence.elapsed();
    heard_ = direction == POLLIN;
  }

  const int socket_;
  Patience* const patience_;
  const Stopwatch stopwatch_;
  bool heard_ = false;
};

}  // namespace

Helper::Helper(Command command, Kinship kinship) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_errno("cannot be started");
  socket_ = File(ends[0]);
  const File theirs(ends[1]);
  socket_id_ = socket_.status().id;
  command.input = theirs.descriptor();
  if (kinship == Kinship::child) {
    std::signal(SIGCHLD, SIG_DFL);  // where our parent ignored it, children would leave no status
    child_ = start_child(command);
    return;
  }
  errors_ = File(memfd_create("clkiln", MFD_CLOEXEC));
  command.errors = errors_.descriptor();
  start_detached(command);
}

Helper::~Helper() {
  // Nobody waits for it to go, which takes a driver for a GPU a good part of a second.
  if (child_ != 0) kill(-child_, SIGKILL);
}

std::string Helper::ask(std::string_view request, Patience& patience) {
  ++requests_;
  const uint64_t printed_before = errors_ ? errors_.status().size : 0;
  Wire wire(descriptor(), &patience);
  std::string reply;
  if (wire.send(request) && wire.receive(reply)) return reply;
  const std::string printed = errors_ ? errors_.read_at(printed_before, 4096) : "";
  fail("crashed or exited{}{}", printed.empty() ? "" : ": ", trim(printed));
}

void Helper::send(std::string_view request) {
  ++requests_;
  Wire(descriptor()).send(request);  // if it is gone, `receive` finds that
}

bool Helper::take_progress() {
  uint64_t size = 0;
  if (recv(descriptor(), &size, sizeof size, MSG_PEEK | MSG_DONTWAIT) != sizeof size || size != progress_mark)
    return false;
  return recv(descriptor(), &size, sizeof size, MSG_DONTWAIT) == sizeof size;
}

std::optional<std::string> Helper::receive() {
  std::string message;
  if (!Wire(descriptor()).receive(message)) return std::nullopt;
  return message;
}

void Helper::post(std::string_view request) {
  Patience hardly_any{20ms, 20ms};
  has_post_ = true;
  Wire(descriptor(), &hardly_any).send(request);
}

Helper::State Helper::state() {
  struct stat status {};
  if (fstat(descriptor(), &status) != 0 || status.st_ino != socket_id_.second) {
    // The application has closed our descriptors, and their numbers may be its own now.
    socket_.forget();
    errors_.forget();
    return State::gone;
  }
  if (owner_ != this_process()) return State::gone;
  if (wait_until_readable({descriptor()}, 0s).empty()) return has_post_ ? State::busy : State::ready;
  const bool has_replied = std::exchange(has_post_, false) && receive();
  return has_replied && wait_until_readable({descriptor()}, 0s).empty() ? State::ready : State::gone;
}

int Helper::stop() {
  if (child_ == 0) return 0;
  kill(-child_, SIGKILL);  // with any linker that it has started; one that has ended keeps its status
  return wait_for(std::exchange(child_, 0));
}

void serve_requests(const std::function<std::string(std::string_view)>& answer, std::optional<Duration> longest_idle) {
  std::thread([] {
    pollfd gone{STDIN_FILENO, POLLRDHUP, 0};
    while (poll(&gone, 1, -1) <= 0) continue;
    _exit(0);
  }).detach();
  Wire wire(STDIN_FILENO);
  for (std::string request; wire.receive(request) && wire.send(answer(request));) {
    if (longest_idle && wait_until_readable({STDIN_FILENO}, *longest_idle).empty()) break;
  }
  _exit(0);
}

void report_progress() { Wire(STDIN_FILENO).send_size(progress_mark); }

}  // namespace clkiln
