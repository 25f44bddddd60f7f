#include "runtime/support/os/resources.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <set>
#include <thread>

#include "runtime/support/os/files.h"

namespace clkiln {
namespace {

std::string text_of(const std::string& path) {
  try {
    return read_file_if_present(path).value_or("");
  } catch (const Error&) {
    return {};  // a sandbox hides it
  }
}

/// The one after `label`. Zero for a missing file, and for the words that mean no limit.
double number_in(const std::string& text, std::string_view label = "") {
  const size_t at = text.find(label);
  return at == std::string::npos ? 0 : std::max(0.0, std::atof(&text[at + label.size()]));
}

/// The files have two sets of names, for the two versions of control groups.
void apply_limits_of(const std::string& group, Resources& resources) {
  const auto number = [&](const char* name, std::string_view label = "") {
    return number_in(text_of(group + name), label);
  };
  const double time = number("/cpu.max") + number("/cpu.cfs_quota_us");
  const double period = number("/cpu.max", " ") + number("/cpu.cfs_period_us");
  if (time > 0 && period > 0) resources.quota = std::min(resources.quota, time / period);
  const std::string memory = text_of(group + "/memory.stat");
  // In version 1 the usage includes the groups below, and only the totals do too.
  const double reclaimable = std::max(number_in(memory, "inactive_file "), number_in(memory, "total_inactive_file "));
  for (const double limit : {number("/memory.max"), number("/memory.high"), number("/memory.limit_in_bytes"),
                             number_in(memory, "hierarchical_memory_limit ")}) {
    if (limit <= 0 || limit >= static_cast<double>(resources.free_memory) * 1e3) continue;
    const double used = number("/memory.current") + number("/memory.usage_in_bytes") - reclaimable;
    resources.free_memory = std::min(resources.free_memory, static_cast<uint64_t>(std::max(0.0, limit - used)));
  }
}

void apply_limits_down_to(const std::string& path, std::string group, Resources& resources) {
  apply_limits_of(group, resources);
  for (const std::string& name : split(path, "/")) {
    group += "/" + name;
    apply_limits_of(group, resources);
  }
}

unsigned cores_of_affinity_mask() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

/// Of the whole machine, and with this one.
double running_threads() {
  const Strings load = split(text_of("/proc/loadavg"), " ");
  return load.size() > 3 ? number_in(load[3]) : 1;
}

/// False if the kernel asks us to try again: from a user, it takes one such change in a tenth of a second.
bool lower_priority_of_session() {
  const File session = File::open("/proc/self/autogroup", Access::write);
  return !session || write_quietly(session.descriptor(), "19") || errno != EAGAIN;
}

}  // namespace

unsigned Resources::usable_cores() const { return std::max(1U, static_cast<unsigned>(std::min<double>(cores, quota))); }

Resources available_resources(const std::string& root) {
  Resources resources{.cores = cores_of_affinity_mask()};
  if (const double kibibytes = number_in(text_of(root + "/proc/meminfo"), "MemAvailable:"); kibibytes > 0)
    resources.free_memory = static_cast<uint64_t>(kibibytes) << 10;
  // Each line is NUMBER:CONTROLLERS:PATH. A limit on any group above ours holds too.
  for (const std::string& line : split(text_of(root + "/proc/self/cgroup"), "\n")) {
    const size_t first = line.find(':') + 1;
    const size_t second = line.find(':', first);
    const std::string controllers = line.substr(first, second - first);
    if (second == std::string::npos) continue;
    // Controllers that share a folder are listed in either order, and each one's own name leads there too.
    std::set<std::string> folders;
    for (const std::string& controller : split(controllers, ",")) {
      if (matches_any({"cpu", "memory"}, controller)) folders = {controller, controllers};
    }
    if (controllers.empty()) folders = {""};
    for (const std::string& folder : folders)
      apply_limits_down_to(line.substr(second + 1), fmt::format("{}/sys/fs/cgroup/{}", root, folder), resources);
  }
  return resources;
}

unsigned allowed_cores() { return available_resources().usable_cores(); }

uint64_t compilers_that_memory_holds(const Resources& resources) {
  // A compiler takes up to half of this, and the rest stays free.
  constexpr uint64_t memory_for_each = uint64_t{1} << 30;
  return resources.free_memory / memory_for_each;
}

unsigned guesses_that_fit(const Resources& resources) {
  // Priorities share out cores, but not a quota.
  const unsigned cores = resources.usable_cores() - (resources.cores == 1 || resources.quota < resources.cores ? 1 : 0);
  return std::min<uint64_t>(cores, compilers_that_memory_holds(resources));
}

unsigned free_cores() {
  const auto all = static_cast<double>(sysconf(_SC_NPROCESSORS_ONLN));
  return static_cast<unsigned>(std::max(1.0, all - running_threads() + 1));
}

void yield_to_others() {
  setpriority(PRIO_PROCESS, 0, 19);
  // Where the kernel first shares out time between sessions, a process's own value counts only within its session.
  if (getsid(0) != getpid() || lower_priority_of_session()) return;
  std::thread([] {
    while (!lower_priority_of_session()) std::this_thread::sleep_for(50ms);
  }).detach();
}

void keep_yielding() {
  if (getpriority(PRIO_PROCESS, 0) == 19) yield_to_others();
}

int niceness() {
  constexpr int of_idle_policy = 20;
  const int own = sched_getscheduler(0) == SCHED_IDLE ? of_idle_policy : getpriority(PRIO_PROCESS, 0);
  return own + static_cast<int>(number_in(text_of("/proc/self/autogroup"), "nice"));
}

double slowdown() {
  const std::string times = text_of("/proc/thread-self/schedstat");
  const double running = number_in(times);
  // A compiler never sleeps, so it would not have the waits after a sleep. The kernel favours a thread that wakes, and
  // such a wait is about a quarter as long as the others.
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  const auto preemptions = static_cast<double>(usage.ru_nivcsw);
  const double waits = std::max(1.0, preemptions + static_cast<double>(usage.ru_nvcsw) / 4);
  const double without_core = number_in(times, " ") * preemptions / waits;
  if (without_core <= running / 10) return 1;
  // The load may have passed since.
  const double threads_for_each_core = running_threads() / cores_of_affinity_mask();
  return std::clamp(1 + without_core / running, 1.0, std::max(1.0, threads_for_each_core));
}

bool can_allocate(size_t bytes) {
  void* const block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return block != MAP_FAILED && munmap(block, bytes) == 0;
}

}  // namespace clkiln
