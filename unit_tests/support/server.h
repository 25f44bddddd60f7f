// Servers of a test's own, on loopback.
#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "runtime/support/os/files.h"

namespace clkiln {

/// A listening socket on a free port.
struct Listener {
  Listener();
  File socket;
  int port = 0;
};

/// A real server program, from when it accepts connections until the test ends.
class Server {
 public:
  /// Throws Error if it is not installed or does not come up.
  Server(const Strings& arguments, int port);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

 private:
  pid_t process_;
};

/// Gives each connection to `behave`, once a request has come.
class MockServer : public Listener {
 public:
  explicit MockServer(const std::function<void(const File&)>& behave);
  /// For HTTP: `answer` gets the start of the request, and gives the status and any headers, and the body.
  using Answer = std::pair<std::string, std::string>;
  explicit MockServer(const std::function<Answer(const std::string& request)>& answer);
  MockServer(const MockServer&) = delete;
  MockServer& operator=(const MockServer&) = delete;
  ~MockServer();

 private:
  void serve(const std::function<void(const File&, const std::string&)>& behave) const;

  std::jthread thread_;
};

/// Passes one connection at a time on to a server.
class Relay : public Listener {
 public:
  explicit Relay(int server_port);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  /// How often the client has gone on only after an answer.
  std::atomic<int> round_trips = 0;

 private:
  void pass_on(const File& client, const File& server, const std::stop_token& stop);

  std::jthread thread_;
};

}  // namespace clkiln
