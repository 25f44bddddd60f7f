#include "tools/lib/os/foreground.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "runtime/support/os/files.h"
#include "runtime/support/os/process.h"
#include "runtime/support/os/streams.h"

namespace clkiln {

namespace {

/// A signal to the process group, or to all processes of a job, reaches the application without us. Nothing in it says
/// so, but it then reaches this idle member of the group too.
class Witness {
 public:
  /// The signals must be blocked.
  Witness() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
    socket_ = File(ends[0]);
    const File theirs(ends[1]);
    process_ = fork();
    if (process_ != 0) return;
    socket_ = {};
    answer_questions(theirs.descriptor());
  }
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  ~Witness() {
    if (process_ <= 0) return;
    shutdown(socket_.descriptor(), SHUT_RDWR);
    waitpid(process_, nullptr, 0);
  }

  bool has_had(const siginfo_t& signal) const {
    pid_t sender = -1;
    return send(socket_.descriptor(), &signal.si_signo, sizeof signal.si_signo, MSG_NOSIGNAL) > 0 &&
           recv(socket_.descriptor(), &sender, sizeof sender, 0) > 0 && sender == signal.si_pid;
  }

 private:
  /// For each signal's number, it tells who has sent that.
  [[noreturn]] static void answer_questions(int socket) {
    // `pkill clkiln` is to find only the command.
    prctl(PR_SET_NAME, "signal-witness");
    std::memset(program_invocation_name, ' ', std::strlen(program_invocation_name));
    int number = 0;
    while (recv(socket, &number, sizeof number, 0) > 0) {
      sigset_t wanted;
      sigemptyset(&wanted);
      sigaddset(&wanted, number);
      siginfo_t signal{};
      const timespec time_to_reach_all{0, 50'000'000};
      const pid_t sender = sigtimedwait(&wanted, &signal, &time_to_reach_all) > 0 ? signal.si_pid : -1;
      send(socket, &sender, sizeof sender, MSG_NOSIGNAL);
    }
    _exit(0);
  }

  File socket_;
  pid_t process_ = -1;
};

/// All but those by which a terminal stops its jobs, which must stop us too.
sigset_t signals_to_pass_on() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int number : {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT}) sigdelset(&signals, number);
  return signals;
}

/// As the first process of a container we adopt its orphans, so this waits for those too.
std::optional<int> status_if_ended(pid_t child) {
  std::optional<int> found;
  int status = 0;
  while (true) {
    const pid_t ended = waitpid(-1, &status, WNOHANG);
    if (ended <= 0) return found;
    if (ended == child) found = status;
  }
}

int pass_signals_on_until_end(pid_t child, const sigset_t& awaited) {
  const Witness witness;
  while (true) {
    if (const std::optional<int> status = status_if_ended(child)) return *status;
    siginfo_t signal{};
    if (sigwaitinfo(&awaited, &signal) <= 0 || signal.si_signo == SIGCHLD) continue;
    const bool has_reached_it = witness.has_had(signal) && getpgid(child) == getpgrp();
    if (!has_reached_it) kill(child, signal.si_signo);
  }
}

/// The first process of a container gets only those signals for which it has a handler.
void stay_stoppable() {
  if (getpid() != 1) return;
  for (const int number : {SIGHUP, SIGINT, SIGTERM}) std::signal(number, [](int signal) { _exit(128 + signal); });
}

}  // namespace

Exit run_in_foreground(const Strings& arguments, const Strings& variables) {
  const sigset_t awaited = signals_to_pass_on();
  sigset_t before;
  sigprocmask(SIG_BLOCK, &awaited, &before);
  const auto child_action = std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = fork();
  if (child < 0) fail_errno("starting " + arguments[0]);
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // the one signal that we cannot pass on
    std::signal(SIGCHLD, child_action);
    sigprocmask(SIG_SETMASK, &before, nullptr);
    for (const std::string& entry : variables) putenv(const_cast<char*>(entry.c_str()));
    execvp(arguments[0].c_str(), c_strings(arguments).data());
    const int error = errno;
    warn(fmt::format("{}: {}", arguments[0], std::strerror(error)));
    _exit(error == ENOENT ? 127 : 126);
  }
  const int status = pass_signals_on_until_end(child, awaited);
  stay_stoppable();
  sigprocmask(SIG_SETMASK, &before, nullptr);
  return {exit_status(status), WIFSIGNALED(status) ? WTERMSIG(status) : 0};
}

int end_like(const Exit& exit) {
  if (exit.signal != 0) {
    const rlimit no_core{};  // ours would replace the application's
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(exit.signal, SIG_DFL);
    std::raise(exit.signal);
  }
  return exit.status;
}

}  // namespace clkiln
