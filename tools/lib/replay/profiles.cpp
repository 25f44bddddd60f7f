#include "tools/lib/replay/profiles.h"

#include <algorithm>
#include <map>

#include "runtime/support/envelope.h"

namespace clkiln {
namespace {

constexpr size_t most_earlier_medians = 8;

double factor_between(uint64_t one, uint64_t other) {
  return static_cast<double>(std::max(one, other)) / static_cast<double>(std::max<uint64_t>(1, std::min(one, other)));
}

bool is_same_build(const KernelTimes& one, const KernelTimes& other) {
  return one.key == other.key && one.options == other.options;
}

/// An edit changes the key, and may change the shape. So a row that this run lacks counts, unless the very same was
/// there.
const KernelTimes* forerunner_of(const KernelTimes& times, const Profile& profile, const Profile& before) {
  const auto is_same = [](const KernelTimes& one, const KernelTimes& other) {
    return one.kernel == other.kernel && one.device == other.device && is_same_build(one, other) &&
           one.shape == other.shape;
  };
  const auto global_size = [](const KernelTimes& one) { return one.shape.substr(0, one.shape.find('/')); };
  std::vector<const KernelTimes*> replaced;
  for (const KernelTimes& old : before.kernels) {
    if (old.timed == 0 || old.kernel != times.kernel || old.device != times.device) continue;
    if (is_same(old, times)) return &old;
    const bool is_still_there =
        std::ranges::any_of(profile.kernels, [&](const KernelTimes& one) { return is_same(one, old); });
    if (!is_still_there && global_size(old) == global_size(times)) replaced.push_back(&old);
  }
  if (replaced.size() > 1)
    std::erase_if(replaced, [&](const KernelTimes* old) { return old->options != times.options; });
  return replaced.size() == 1 ? replaced[0] : nullptr;
}

/// As a factor. Until three runs have shown it, we assume a noisy machine, and more so where nothing was edited.
double noise_between_runs(const KernelTimes& old, bool is_edited) {
  std::vector<uint64_t> medians = old.earlier_medians;
  medians.push_back(old.median());
  const auto [lowest, highest] = std::ranges::minmax(medians);
  const double seen = 1 + 1.5 * (factor_between(lowest, highest) - 1);
  return std::max(seen, !is_edited ? 2 : medians.size() < 3 ? 1.35 : 1.05);
}

bool lie_apart(const KernelTimes& one, const KernelTimes& other) {
  // Waking a thread takes so long on some runs. A few launches show no spread, and the first may find the caches cold.
  const uint64_t gap = std::min(one.timed, other.timed) < 5 ? 5'000'000 : 50'000;
  return one.counts.quantile(0.75) + gap < other.counts.quantile(0.25) ||
         other.counts.quantile(0.75) + gap < one.counts.quantile(0.25);
}

}  // namespace

Profile sum_of_profiles(const std::string& path) {
  Profile sum{.time = now()};
  std::map<Strings, KernelTimes> kernels;
  for (const std::string& payload : unseal_all(Profile::kind, read_file(path))) {
    auto part = unpack<Profile>(payload);
    if (sum.application.empty()) sum.application = part.application;
    std::ranges::move(part.spans, std::back_inserter(sum.spans));
    for (const KernelTimes& times : part.kernels) {
      const auto [row, is_new] =
          kernels.try_emplace({times.kernel, times.device, times.key, times.options, times.shape}, times);
      if (!is_new) row->second.add(times);
    }
  }
  for (auto& [name, times] : kernels) sum.kernels.push_back(std::move(times));
  std::ranges::stable_sort(sum.kernels, std::greater(), &KernelTimes::nanoseconds);
  return sum;
}

void compare_profiles(Profile& profile, const Profile& before) {
  std::map<KernelTimes*, const KernelTimes*> forerunners;
  std::vector<double> drifts{1};
  for (KernelTimes& times : profile.kernels) {
    const KernelTimes* old = times.timed > 0 ? forerunner_of(times, profile, before) : nullptr;
    if (old == nullptr) continue;
    forerunners[&times] = old;
    if (is_same_build(times, *old) && !times.key.empty())
      drifts.push_back(factor_between(times.median(), old->median()));
  }
  std::ranges::sort(drifts);
  for (const auto& [times, old] : forerunners) {
    const bool is_edited = !is_same_build(*times, *old) || times->shape != old->shape;
    const double noise =
        std::max(noise_between_runs(*old, is_edited), is_edited ? drifts[drifts.size() / 2] * 1.05 : 1);
    times->time_before = old->median();
    times->has_changed = factor_between(times->median(), old->median()) > noise && lie_apart(*times, *old);
    if (is_edited || times->has_changed) continue;
    times->earlier_medians = old->earlier_medians;
    times->earlier_medians.push_back(old->median());
    if (times->earlier_medians.size() > most_earlier_medians)
      times->earlier_medians.erase(times->earlier_medians.begin());
  }
}

}  // namespace clkiln
