#include "runtime/support/os/process.h"

#include <fcntl.h>
#include <sched.h>
#include <semaphore.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <memory>
#include <thread>

#include "runtime/support/os/files.h"

// glibc's own name for clone. Sanitizers take the public one for a fork.
extern "C" int __clone(int (*)(void*), void*, int, void*, ...);  // NOLINT(bugprone-reserved-identifier)

namespace clkiln {
namespace {

/// Everything that posix_spawn needs, prepared beforehand so that `spawn` allocates nothing.
class Launch {
 public:
  explicit Launch(const Command& command)
      : arguments_(c_strings(command.arguments)), variables_(c_strings(command.variables)) {
    posix_spawn_file_actions_init(&actions_);
    int target = 0;
    for (const int source : {command.input, command.output, command.errors}) {
      if (source >= 0) posix_spawn_file_actions_adddup2(&actions_, source, target);
      if (source < 0) posix_spawn_file_actions_addopen(&actions_, target, "/dev/null", O_RDWR, 0);
      ++target;
    }
#if __GLIBC_PREREQ(2, 34)
    posix_spawn_file_actions_addclosefrom_np(&actions_, target);
#else
    for (const std::string& name : list_folder("/proc/self/fd")) {
      if (std::stoi(name) >= target) posix_spawn_file_actions_addclose(&actions_, std::stoi(name));
    }
#endif
    posix_spawnattr_init(&attributes_);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes_, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes_, &signals);
    posix_spawnattr_setflags(&attributes_, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  }
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch() {
    posix_spawn_file_actions_destroy(&actions_);
    posix_spawnattr_destroy(&attributes_);
  }

  void spawn() {
    error = posix_spawnp(&child, arguments_[0], &actions_, &attributes_, arguments_.data(), variables_.data());
  }
  void check() const {
    errno = error;
    if (error != 0) fail_errno(fmt::format("cannot start {}", arguments_[0]));
  }

  pid_t child = 0;
  int error = 0;

 private:
  std::vector<char*> arguments_;
  std::vector<char*> variables_;
  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
};

/// Runs `function` in a process that shares our memory, so that nothing is copied and no fork handler runs. It has no
/// exit signal, so the application's SIGCHLD handler and `wait` calls cannot notice it. Returns once it has ended.
[[nodiscard]] bool run_unnoticed(int (*function)(void*), void* argument, int more_flags) {
  std::vector<char> stack(size_t{128} << 10);
  const int id = __clone(function, stack.data() + stack.size(), CLONE_VM | more_flags, argument);
  if (id > 0) syscall(SYS_wait4, id, nullptr, __WALL, nullptr);
  return id > 0;
}

/// A go-between starts the program and ends, which leaves the program an orphan.
void start_as_orphan(Launch& launch) {
  const auto go_between = [](void* argument) {
    static_cast<Launch*>(argument)->spawn();
    return 0;
  };
  if (run_unnoticed(go_between, &launch, CLONE_VFORK)) return;
  // qemu-user insists on an exit signal.
  if (errno != EINVAL || !run_unnoticed(go_between, &launch, CLONE_VFORK | SIGCHLD)) launch.error = errno;
}

/// An orphan would become the application's child. So this go-between stays, as the parent of the program and of the
/// orphans that it leaves. It belongs to a thread of its own, which only waits for it.
class FosterParent {
 public:
  static void start(Launch& launch) {
    if (is_under_valgrind()) {
      launch.error = ENOSYS;
      return;
    }
    const auto parent = std::make_shared<FosterParent>(launch);
    std::thread([parent] { parent->live(); }).detach();
    while (sem_wait(&parent->has_started_) != 0) continue;
  }

  explicit FosterParent(Launch& launch) : launch_(launch) { sem_init(&has_started_, 0, 0); }

 private:
  void live() {
    if (run_unnoticed([](void* self) { return static_cast<FosterParent*>(self)->start_and_wait(); }, this, 0)) return;
    launch_.error = errno;
    sem_post(&has_started_);
  }

  int start_and_wait() {
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // or it would keep the application's memory
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    launch_.spawn();
    close_all_descriptors();
    sem_post(&has_started_);
    while (syscall(SYS_wait4, -1, nullptr, __WALL, nullptr) > 0) continue;
    return 0;
  }

  /// Only until the program has started.
  Launch& launch_;
  sem_t has_started_{};
};

}  // namespace

pid_t start_child(const Command& command) {
  Launch launch(command);
  launch.spawn();
  launch.check();
  return launch.child;
}

void start_detached(const Command& command) {
  Launch launch(command);
  const BlockedSignals blocked;
  if (adopts_orphans())
    FosterParent::start(launch);
  else
    start_as_orphan(launch);
  launch.check();
}

void close_all_descriptors(int first) {
  constexpr long close_range_call = 436;  // on every architecture, from Linux 5.9 on
  if (syscall(close_range_call, first, ~0U, 0) == 0) return;
  const long count = std::min(sysconf(_SC_OPEN_MAX), 1L << 20);
  for (long descriptor = first; descriptor < count; ++descriptor) syscall(SYS_close, descriptor);
}

int exit_status(int wait_status) {
  return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

bool was_stopped(int status) {
  return status == 128 + SIGKILL || status == 128 + SIGTERM || status == 128 + SIGINT || status == 128 + SIGHUP;
}

int wait_for(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) fail_errno("waiting for a process");
  }
  return exit_status(status);
}

std::optional<int> wait_for(pid_t child, Duration patience) {
  const Stopwatch waiting;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (waiting.elapsed() > patience) {
      kill(-child, SIGKILL);
      wait_for(child);
      return std::nullopt;
    }
    std::this_thread::sleep_for(2ms);
  }
  return exit_status(status);
}

std::string process_identity(pid_t process) {
  std::string status;
  try {
    // qemu-user makes up its own /proc/PID/stat, with another start for each thread.
    status = read_file_if_present(fmt::format("/proc/{0}/task/{0}/stat", process)).value_or("");
  } catch (const Error&) {
    return {};  // it ended while we read
  }
  const Strings fields = split(status.substr(status.rfind(')') + 1), " ");
  constexpr size_t start_time = 19;
  return fields.size() > start_time && fields[0] != "Z" ? fmt::format("{}@{}", process, fields[start_time]) : "";
}

std::vector<char*> c_strings(const Strings& strings) {
  std::vector<char*> pointers;
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace clkiln
