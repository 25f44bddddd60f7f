#include "runtime/support/os/this_process.h"

#include <pthread.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <utility>

#include "runtime/support/os/files.h"
#include "runtime/support/os/system.h"

namespace clkiln {

ProcessId this_process() { return getpid(); }

uint32_t this_user() { return geteuid(); }

bool is_our_group(uint32_t group) { return group == getegid() || group_member(group) != 0; }

std::string home_of_root() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> texts{};
  getpwuid_r(0, &entry, texts.data(), texts.size(), &found);
  return found != nullptr ? found->pw_dir : "/root";
}

bool adopts_orphans() {
  int is_subreaper = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
  return getpid() == 1 || is_subreaper != 0;
}

static bool is_copy_of_its_parent() {
  const std::string status = read_file_if_present("/proc/self/stat").value_or("");
  const Strings fields = split(status.substr(status.rfind(')') + 1), " ");
  constexpr size_t flags = 6;
  constexpr unsigned long forked_without_exec = 0x40;
  return fields.size() > flags && (std::strtoul(fields[flags].c_str(), nullptr, 10) & forked_without_exec) != 0;
}

// A container's first process is often a shell or an init, which starts one program and ends with it.
bool may_end_its_container() { return getpid() == 1 || (getppid() == 1 && !is_copy_of_its_parent()); }

bool is_under_valgrind() { return contains(variable("LD_PRELOAD"), "/vgpreload_core"); }

std::optional<void*> pointer_at(const void* address) {
  void* value = nullptr;
  const iovec to{static_cast<void*>(&value), sizeof value};
  const iovec from{const_cast<void*>(address), sizeof value};
  const ssize_t count = process_vm_readv(getpid(), &to, 1, &from, 1, 0);
  if (count < 0 && errno != EFAULT) fail_errno("reading this process's memory");
  return count == sizeof value ? std::optional(value) : std::nullopt;
}

ProcessorClock ProcessorClock::of_this_thread() {
  clockid_t id{};
  pthread_getcpuclockid(pthread_self(), &id);
  return ProcessorClock(id);
}

ProcessorClock ProcessorClock::of_this_process() { return ProcessorClock(CLOCK_PROCESS_CPUTIME_ID); }

Duration ProcessorClock::time_used() const {
  timespec time{};
  clock_gettime(id_, &time);
  return duration_of(time);
}

Duration ProcessorClock::time_used_with_children() const {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return time_used() + std::chrono::seconds(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         Duration(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

SignalMask SignalMask::of_this_thread() {
  SignalMask mask;
  pthread_sigmask(SIG_SETMASK, nullptr, &mask.blocked_);
  return mask;
}

SignalMask SignalMask::of_a_worker_thread() {
  SignalMask mask;
  sigfillset(&mask.blocked_);
  for (const int signal : {SIGSEGV, SIGSYS}) sigdelset(&mask.blocked_, signal);
  return mask;
}

void SignalMask::apply_to_this_thread() const { pthread_sigmask(SIG_SETMASK, &blocked_, nullptr); }

bool SignalMask::blocks(int signal) const { return sigismember(&blocked_, signal) == 1; }

BlockedSignals::BlockedSignals() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before_);
}

BlockedSignals::~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

}  // namespace clkiln
