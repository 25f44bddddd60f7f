#include "unit_tests/support/server.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <poll.h>
#include <array>
#include <thread>

#include "runtime/support/os/process.h"
#include "runtime/support/os/system.h"

namespace clkiln {
namespace {

sockaddr_in loopback(int port) { return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}}; }

}  // namespace

Listener::Listener() : socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  auto* name = reinterpret_cast<sockaddr*>(&address);
  if (bind(socket.descriptor(), name, size) != 0 || listen(socket.descriptor(), 8) != 0 ||
      getsockname(socket.descriptor(), name, &size) != 0)
    fail_errno("listening");
  port = ntohs(address.sin_port);
}

Server::Server(const Strings& arguments, int port)
    : process_(start_child({arguments, environment(), -1, -1, STDERR_FILENO})) {
  const sockaddr_in address = loopback(port);
  while (connect(File(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)).descriptor(),
                 reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    if (waitpid(process_, nullptr, WNOHANG) != 0) fail("{} does not come up", arguments[0]);
    std::this_thread::sleep_for(10ms);
  }
}

Server::~Server() {
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

MockServer::MockServer(const std::function<void(const File&)>& behave)
    : thread_([this, behave] { serve([&](const File& client, const std::string&) { behave(client); }); }) {}

MockServer::MockServer(const std::function<Answer(const std::string&)>& answer)
    : thread_([this, answer] {
        serve([&](const File& client, const std::string& request) {
          const auto [head, body] = answer(request);
          client.write(
              fmt::format("HTTP/1.1 {}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{}", head, body.size(), body));
          for (std::array<char, 4096> rest{}; read(client.descriptor(), rest.data(), rest.size()) > 0;) continue;
        });
      }) {}

void MockServer::serve(const std::function<void(const File&, const std::string&)>& behave) const {
  while (const File client{accept4(socket.descriptor(), nullptr, nullptr, SOCK_CLOEXEC)}) {
    std::array<char, 4096> request{};
    try {
      if (const ssize_t size = read(client.descriptor(), request.data(), request.size()); size > 0)
        behave(client, {request.data(), static_cast<size_t>(size)});
    } catch (const Error&) {
      continue;  // the client has had enough
    }
  }
}

MockServer::~MockServer() { shutdown(socket.descriptor(), SHUT_RDWR); }

Relay::Relay(int server_port)
    : thread_([this, server_port](const std::stop_token& stop) {
        const sockaddr_in address = loopback(server_port);
        while (const File client{accept4(socket.descriptor(), nullptr, nullptr, SOCK_CLOEXEC)}) {
          const File server(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
          if (connect(server.descriptor(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0)
            pass_on(client, server, stop);
        }
      }) {}

Relay::~Relay() { shutdown(socket.descriptor(), SHUT_RDWR); }

void Relay::pass_on(const File& client, const File& server, const std::stop_token& stop) {
  std::array<pollfd, 2> ends{{{client.descriptor(), POLLIN, 0}, {server.descriptor(), POLLIN, 0}}};
  std::array<char, 1 << 16> block{};
  for (size_t last = 1; !stop.stop_requested();) {
    if (poll(ends.data(), ends.size(), 20) <= 0) continue;
    const size_t from = ends[0].revents != 0 ? 0 : 1;
    const ssize_t size = read(ends.at(from).fd, block.data(), block.size());
    if (size <= 0 || send(ends.at(1 - from).fd, block.data(), size, MSG_NOSIGNAL) != size) return;
    round_trips += std::exchange(last, from) == 1 && from == 0 ? 1 : 0;
  }
}

}  // namespace clkiln
