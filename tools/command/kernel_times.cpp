#include "tools/command/kernel_times.h"

#include <set>

#include "runtime/model/options.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "tools/command/output.h"
#include "tools/lib/replay/profiles.h"
#include "tools/lib/scheduling/scheduler.h"

namespace clkiln {

namespace {

double spread_of(const KernelTimes& times) {
  return static_cast<double>(times.counts.quantile(0.75) - times.counts.quantile(0.25)) / 2 /
         static_cast<double>(std::max<uint64_t>(times.median(), 1));
}

/// Those that not all builds of its kernel have.
std::string telling_options(const KernelTimes& times, const Profile& profile) {
  std::set<std::string> other_builds;
  for (const KernelTimes& other : profile.kernels) {
    if (other.kernel == times.kernel) other_builds.insert(other.options);
  }
  std::string telling;
  for (const Option& option : parse_options(times.options)) {
    const auto has_it = [&](const std::string& options) {
      return std::ranges::count(parse_options(options), option) > 0;
    };
    if (!std::ranges::all_of(other_builds, has_it)) telling = joined_options(telling, option.text);
  }
  return telling;
}

Json times_as_json(const KernelTimes& times) {
  return {{"launches", times.launches},  {"timed_launches", times.timed}, {"total_ns", times.nanoseconds},
          {"longest_ns", times.longest}, {"median_ns", times.median()},   {"spread", spread_of(times)}};
}

}  // namespace

void settle_profile(const Settings& settings, const Strings& command, Profile& profile) {
  const CacheFolder cache(settings.cache_dir);
  if (profile.kernels.empty() || settings.mode == Mode::off || !cache.distrust().empty()) return;
  const std::string name = digest(join(command, {"\0", 1}));
  compare_profiles(profile, read_record<Profile>(cache.path(Part::profiles, name)).value_or(Profile()));
  if (may_change_cache(settings))
    cache.try_write(Part::profiles, name, seal(Profile{profile.application, profile.time, profile.kernels}));
}

std::string readable_nanoseconds(uint64_t count) {
  if (count == 0) return "-";
  const auto time = static_cast<double>(count);
  return time < 1e6   ? fmt::format("{:.1f} us", time / 1e3)
         : time < 1e9 ? fmt::format("{:.2f} ms", time / 1e6)
                      : fmt::format("{:.2f} s", time / 1e9);
}

std::string change_of(const KernelTimes& times) {
  if (!times.has_changed) return {};
  return fmt::format("{:+.0f} %",
                     100 * (static_cast<double>(times.median()) / static_cast<double>(times.time_before) - 1));
}

std::string profile_as_text(const Profile& profile) {
  if (profile.kernels.empty()) return "clkiln: no kernel was launched\n";
  std::set<std::string> devices;
  KernelTimes all;
  for (const KernelTimes& times : profile.kernels) {
    devices.insert(times.device);
    all.add(times);
  }
  std::vector<Strings> rows{
      {"KERNEL", "SHAPE", "LAUNCHES", "TOTAL", "SHARE", "MEDIAN", "SPREAD", "LONGEST", "CHANGE", "KEY"}};
  bool has_options = false;
  for (const KernelTimes& times : profile.kernels) {
    const std::string change = times.has_changed || times.time_before == 0 ? change_of(times) : "not clear";
    Strings& row = rows.emplace_back(Strings{
        times.kernel, times.shape, std::to_string(times.launches), readable_nanoseconds(times.nanoseconds),
        fmt::format("{} %", (times.nanoseconds * 200 / std::max<uint64_t>(1, all.nanoseconds) + 1) / 2),
        readable_nanoseconds(times.median()), times.timed > 1 ? fmt::format("+-{:.0f} %", 100 * spread_of(times)) : "-",
        readable_nanoseconds(times.longest), change, times.key.substr(0, 8)});
    if (devices.size() > 1) row.push_back(times.device);
    row.push_back(telling_options(times, profile));
    if (!row.back().empty()) has_options = true;
  }
  if (devices.size() > 1) rows[0].emplace_back("DEVICE");
  if (has_options) rows[0].emplace_back("OPTIONS");
  const uint64_t untimed = all.launches - std::min(all.launches, all.timed);
  return table_text(rows) + (untimed == 0 ? ""
                                          : fmt::format("{} launches have no time: they failed, had not ended with "
                                                        "their process, or their driver tells none\n",
                                                        untimed));
}

Json profile_as_json(const Profile& profile) {
  std::map<Strings, std::pair<KernelTimes, Json>> builds;
  for (const KernelTimes& times : profile.kernels) {
    auto& [sum, shapes] = builds[{times.kernel, times.device, times.key, times.options}];
    sum.add(times);
    Json shape{{"shape", times.shape}};
    shape.update(times_as_json(times));
    if (times.has_changed) shape["median_before_ns"] = times.time_before;
    shapes.push_back(shape);
  }
  Json items = Json::array();
  for (const KernelTimes& times : profile.kernels) {
    const auto build = builds.extract({times.kernel, times.device, times.key, times.options});
    if (!build) continue;
    Json item{{"name", times.kernel}, {"device", times.device}, {"key", times.key}, {"options", times.options}};
    item.update(times_as_json(build.mapped().first));
    item["shapes"] = build.mapped().second;
    items.push_back(item);
  }
  return items;
}

}  // namespace clkiln
