#include "tools/lib/os/serving.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>
#include <condition_variable>
#include <thread>
#include "runtime/support/os/files.h"
#include "runtime/support/os/shared_workers.h"
#include "runtime/support/os/system.h"
#include "runtime/support/os/wire.h"
#include "tools/lib/os/own_process.h"

namespace clkiln {
namespace {

void watch_over(const std::stop_token& stop, ProcessId asker) {
  const std::string identity = process_identity(asker);
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  do {
    if (identity.empty() || process_identity(asker) != identity) exit_at_once(0);
    Wire(STDIN_FILENO).send_progress();
  } while (!never.wait_for(lock, stop, 20ms, [&] { return stop.stop_requested(); }));
}

/// The asker's socket is the standard input.
void serve_one(const std::function<void(std::string_view)>& carry_out) {
  const ProcessId asker = own_process_behind(STDIN_FILENO);
  if (asker == 0 || view_of(std::to_string(asker)) != view_of("self")) return;
  Patience patience{2s, 1min};
  std::string request;
  if (!Wire(STDIN_FILENO, &patience).receive(request)) return;
  std::jthread watcher(watch_over, asker);
  carry_out(request);
  watcher = {};
  Wire(STDIN_FILENO).send("");
}

}  // namespace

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

void report_progress() { Wire(STDIN_FILENO).send_progress(); }

void serve_any_process(const std::function<void(std::string_view)>& carry_out) {
  // A compiler keeps a little of each build.
  constexpr int most_requests = 500;
  const File listener(STDIN_FILENO);
  for (int served = 0; served < most_requests; ++served) {
    if (wait_until_readable({listener.descriptor()}, SharedWorkers::longest_idle).empty()) break;
    const File asker(accept4(listener.descriptor(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!asker || dup2(asker.descriptor(), STDIN_FILENO) < 0) break;
    serve_one(carry_out);
    shutdown(STDIN_FILENO, SHUT_RDWR);
  }
  exit_at_once(0);
}

}  // namespace clkiln
