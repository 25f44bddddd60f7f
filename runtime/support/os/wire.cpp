#include "runtime/support/os/wire.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

namespace clkiln {
namespace {

// A message is its size and then its bytes. This size alone is a sign of progress.
constexpr uint64_t progress_mark = ~uint64_t{0};
constexpr uint64_t largest_message = uint64_t{2} << 30;

}  // namespace

bool Wire::send_size(uint64_t size) { return move(POLLOUT, reinterpret_cast<char*>(&size), sizeof size); }

bool Wire::send(std::string_view message) {
  return send_size(message.size()) && move(POLLOUT, const_cast<char*>(message.data()), message.size());
}

bool Wire::receive(std::string& message) {
  uint64_t size = progress_mark;
  while (size == progress_mark) {
    if (!move(POLLIN, reinterpret_cast<char*>(&size), sizeof size)) return false;
  }
  if (size > largest_message) return false;
  message.resize(size);
  return move(POLLIN, message.data(), size);
}

bool Wire::send_progress() { return send_size(progress_mark); }

bool Wire::take_progress() const {
  uint64_t size = 0;
  if (recv(socket_, &size, sizeof size, MSG_PEEK | MSG_DONTWAIT) != sizeof size || size != progress_mark) return false;
  return recv(socket_, &size, sizeof size, MSG_DONTWAIT) == sizeof size;
}

bool Wire::move(short direction, char* bytes, size_t size) {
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

void Wire::wait_until_ready(short direction) {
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

}  // namespace clkiln
