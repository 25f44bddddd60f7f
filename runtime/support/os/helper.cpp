#include "runtime/support/os/helper.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "runtime/support/os/system.h"

namespace clkiln {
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

bool Helper::take_progress() { return Wire(descriptor()).take_progress(); }

std::optional<std::string> Helper::receive() {
  std::string message;
  if (!Wire(descriptor()).receive(message)) return std::nullopt;
  return message;
}

bool Helper::is_ready() {
  struct stat status {};
  if (fstat(descriptor(), &status) != 0 || status.st_ino != socket_id_.second) {
    // The application has closed our descriptors, and their numbers may be its own now.
    socket_.forget();
    errors_.forget();
    return false;
  }
  return !fork_.has_forked() && wait_until_readable({descriptor()}, 0s).empty();
}

int Helper::stop() {
  if (child_ == 0) return 0;
  kill(-child_, SIGKILL);  // with any linker that it has started; one that has ended keeps its status
  return wait_for(std::exchange(child_, 0));
}

}  // namespace clkiln
