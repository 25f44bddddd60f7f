#include "runtime/support/os/resources.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/support/os/files.h"

namespace clkiln {
namespace {

std::string text_of(const std::string& path) {
  try {
    return read_file_if_present(path).value_or("");
  } catch (const Error&) {
    return {};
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
  for (const double limit : {number("/memory.max"), number("/memory.high"), number("/memory.limit_in_bytes")}) {
    if (limit <= 0 || limit >= static_cast<double>(resources.free_memory) * 1e3) continue;
    const double used =
        number("/memory.current") + number("/memory.usage_in_bytes") - number("/memory.stat", "inactive_file ");
    resources.free_memory = std::min(resources.free_memory, static_cast<uint64_t>(std::max(0.0, limit - used)));
  }
}

}  // namespace

unsigned Resources::usable_cores() const { return std::max(1U, static_cast<unsigned>(std::min<double>(cores, quota))); }

Resources available_resources(const std::string& root) {
  Resources resources;
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) resources.cores = CPU_COUNT(&cores);
  if (const double kibibytes = number_in(text_of(root + "/proc/meminfo"), "MemAvailable:"); kibibytes > 0)
    resources.free_memory = static_cast<uint64_t>(kibibytes) << 10;
  // Each line is NUMBER:CONTROLLERS:PATH. A limit on any group above ours holds too.
  for (const std::string& line : split(text_of(root + "/proc/self/cgroup"), "\n")) {
    const size_t first = line.find(':') + 1;
    const size_t second = line.find(':', first);
    const std::string controllers = line.substr(first, second - first);
    if (second == std::string::npos ||
        !matches_any({"cpu", "cpu,*", "memory"}, controllers.empty() ? "cpu" : controllers))
      continue;
    std::string group = fmt::format("{}/sys/fs/cgroup/{}", root, controllers);
    apply_limits_of(group, resources);
    for (const std::string& name : split(line.substr(second + 1), "/")) {
      group += "/" + name;
      apply_limits_of(group, resources);
    }
  }
  return resources;
}

unsigned allowed_cores() { return available_resources().usable_cores(); }

unsigned guesses_that_fit(const Resources& resources) {
  // A compiler takes up to half of this, and the rest stays free.
  constexpr uint64_t memory_for_each = uint64_t{1} << 30;
  // Priorities share out cores, but not a quota.
  const unsigned cores = resources.usable_cores() - (resources.cores == 1 || resources.quota < resources.cores ? 1 : 0);
  return std::min<uint64_t>(cores, resources.free_memory / memory_for_each);
}

void yield_to_others() {
  setpriority(PRIO_PROCESS, 0, 19);
  // Where the kernel first shares out time between sessions, a process's own value counts only within its session.
  const File session = File::open("/proc/self/autogroup", Access::write);
  if (session && getsid(0) == getpid()) write_quietly(session.descriptor(), "19");
}

bool lend_priority(pid_t process) {
  // A session's own value stays as it is, and counts before that of its processes.
  const double of_our_session = number_in(text_of("/proc/self/autogroup"), "nice");
  if (number_in(text_of(fmt::format("/proc/{}/autogroup", process)), "nice") > of_our_session) return false;
  const int ours = getpriority(PRIO_PROCESS, 0);
  return getpriority(PRIO_PROCESS, process) <= ours || setpriority(PRIO_PROCESS, process, ours) == 0;
}

Duration time_without_core(pid_t process) {
  const double nanoseconds = number_in(text_of(fmt::format("/proc/{}/schedstat", process)), " ");
  return std::chrono::duration_cast<Duration>(std::chrono::duration<double, std::nano>(nanoseconds));
}

}  // namespace clkiln
