#include "tools/command/kernel_times.h"

#include <set>

#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "tools/command/output.h"
#include "tools/lib/scheduling/scheduler.h"

namespace clkiln {

Profile settle_profile(const Settings& settings, const Strings& command, const std::string& path) {
  Profile profile = Profile::sum_of_file(path);
  const CacheFolder cache(settings.cache_dir);
  if (profile.kernels.empty() || settings.mode == Mode::off || !cache.distrust().empty()) return profile;
  const std::string name = digest(join(command, {"\0", 1}));
  profile.compare_with(read_record<Profile>(cache.path(Part::profiles, name)).value_or(Profile()));
  if (may_change_cache(settings)) cache.try_write(Part::profiles, name, seal(profile));
  return profile;
}

std::string readable_nanoseconds(uint64_t count) {
  if (count == 0) return "-";
  const auto time = static_cast<double>(count);
  return time < 1e6   ? fmt::format("{:.1f} us", time / 1e3)
         : time < 1e9 ? fmt::format("{:.2f} ms", time / 1e6)
                      : fmt::format("{:.2f} s", time / 1e9);
}

std::string change_of(const KernelTimes& times) {
  if (times.mean_before == 0 || times.timed == 0) return {};
  return fmt::format("{:+.0f} %",
                     100 * (static_cast<double>(times.mean()) / static_cast<double>(times.mean_before) - 1));
}

std::string profile_as_text(const Profile& profile) {
  if (profile.kernels.empty()) return "clkiln: no kernel was launched\n";
  std::set<std::string> devices;
  KernelTimes all;
  for (const KernelTimes& times : profile.kernels) devices.insert(times.device), all.add(times);
  std::vector<Strings> rows{
      {"KERNEL", "LAUNCHES", "TOTAL", "SHARE", "MEAN", "LONGEST", "CHANGE", "KEY", devices.size() > 1 ? "DEVICE" : ""}};
  for (const KernelTimes& times : profile.kernels) {
    rows.push_back({times.kernel, std::to_string(times.launches), readable_nanoseconds(times.nanoseconds),
                    fmt::format("{} %", (times.nanoseconds * 200 / std::max<uint64_t>(1, all.nanoseconds) + 1) / 2),
                    readable_nanoseconds(times.mean()), readable_nanoseconds(times.longest), change_of(times),
                    times.key.substr(0, 8), devices.size() > 1 ? times.device : ""});
  }
  const uint64_t untimed = all.launches - std::min(all.launches, all.timed);
  return table_text(rows) + (untimed == 0 ? ""
                                          : fmt::format("{} launches have no time: they failed, had not ended with "
                                                        "their process, or their driver tells none\n",
                                                        untimed));
}

Json profile_as_json(const Profile& profile) {
  Json items = Json::array();
  for (const KernelTimes& times : profile.kernels) {
    items.push_back({{"name", times.kernel},
                     {"device", times.device},
                     {"key", times.key},
                     {"launches", times.launches},
                     {"timed_launches", times.timed},
                     {"total_ns", times.nanoseconds},
                     {"longest_ns", times.longest}});
  }
  return items;
}

}  // namespace clkiln
