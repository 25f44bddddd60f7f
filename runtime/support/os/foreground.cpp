#include "runtime/support/os/foreground.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "runtime/support/os/files.h"
#include "runtime/support/os/process.h"
#include "runtime/support/os/streams.h"

namespace clkiln {

Exit run_in_foreground(const Strings& arguments, const Strings& variables) {
  sigset_t awaited;
  sigset_t before;
  sigemptyset(&awaited);
  for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM})
    sigaddset(&awaited, number);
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
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t signal{};
    // What the terminal sends has reached the application already.
    if (sigwaitinfo(&awaited, &signal) > 0 && signal.si_signo != SIGCHLD && signal.si_code != SI_KERNEL)
      kill(child, signal.si_signo);
  }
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
