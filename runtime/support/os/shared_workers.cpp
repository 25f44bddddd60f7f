#include "runtime/support/os/shared_workers.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "runtime/support/os/files.h"
#include "runtime/support/os/resources.h"
#include "runtime/support/os/wire.h"

namespace clkiln {
namespace {

File new_socket() {
  const int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (descriptor < 0) fail_errno("a socket");
  return File(descriptor);
}

/// `call` is bind or connect. A name is free again as soon as its socket has closed.
template <typename Call>
bool with_address(Call call, const File& socket, const std::string& name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const size_t size = ("clkiln " + name).copy(&address.sun_path[1], sizeof address.sun_path - 1);
  const socklen_t length = offsetof(sockaddr_un, sun_path) + 1 + size;
  return call(socket.descriptor(), reinterpret_cast<sockaddr*>(&address), length) == 0;
}

void start_unless_running(const std::string& name, Command command) {
  const File listener = new_socket();
  if (!with_address(bind, listener, name)) return;
  constexpr int most_waiting_requests = 16;
  if (listen(listener.descriptor(), most_waiting_requests) != 0) fail_errno("a socket");
  command.input = listener.descriptor();
  start_detached(command);
}

void connect_to_worker(const File& socket, const std::string& name, const Command& command) {
  start_unless_running(name, command);
  if (!with_address(connect, socket, name)) fail_errno("a worker");
  if (own_process_behind(socket.descriptor()) == 0) fail("another user has the worker's name");
}

}  // namespace

ProcessId own_process_behind(int socket) {
  constexpr uid_t any_unmapped_user = 65534;
  ucred peer{};
  socklen_t size = sizeof peer;
  const bool is_known = getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
  return is_known && peer.uid == geteuid() && peer.uid != any_unmapped_user ? peer.pid : 0;
}

std::string view_of(const std::string& process) {
  std::string view;
  for (const char* link : {"root", "ns/mnt", "ns/pid", "ns/user"}) {
    const FileId id = status_of(fmt::format("/proc/{}/{}", process, link)).value_or(FileStatus()).id;
    view += fmt::format("{}:{} ", id.first, id.second);
  }
  return view;
}

std::string circumstances_of_this_process() {
  std::string facts = fmt::format("{} {} {}", view_of("self"), niceness(), read_file("/proc/self/cgroup"));
  for (const std::string& line : split(read_file("/proc/self/status"), "\n")) {
    if (matches_any({"Uid:*", "Gid:*", "Groups:*", "Umask:*", "Cpus_allowed:*", "Seccomp*", "NoNewPrivs:*"}, line))
      facts += line;
  }
  return facts;
}

void SharedWorkers::ask(std::string_view request, Duration patience) const {
  for (unsigned index = 0; index < count; ++index) {
    const File socket = new_socket();
    if (!with_address(bind, socket, fmt::format("{} {} is taken", name, index))) continue;
    connect_to_worker(socket, fmt::format("{} {}", name, index), command);
    Patience left{1500ms, patience};
    Wire wire(socket.descriptor(), &left);
    std::string reply;
    if (wire.send(request) && wire.receive(reply)) return;
    fail("the worker has ended");
  }
  fail("all workers are taken");
}

void SharedWorkers::post(std::string_view request) const {
  for (unsigned index = 0; index < count; ++index) {
    const File socket = new_socket();
    connect_to_worker(socket, fmt::format("{} {}", name, index), command);
    Patience hardly_any{20ms, 20ms};
    Wire(socket.descriptor(), &hardly_any).send(request);
  }
}

}  // namespace clkiln
