#include "tools/lib/replay/timing.h"

#include <algorithm>
#include <cmath>

namespace clkiln {

TimeSummary summary_of(RoundTimes times) {
  if (times.empty()) return {};
  std::ranges::sort(times);
  const size_t quarter = times.size() / 4;
  const uint64_t median = std::max<uint64_t>(times[times.size() / 2], 1);
  return {median,
          static_cast<double>(times[times.size() - 1 - quarter] - times[quarter]) / 2 / static_cast<double>(median)};
}

TimeChange change_between(const RoundTimes& original, const RoundTimes& variant) {
  std::vector<double> ratios;
  for (size_t i = 0; i < std::min(original.size(), variant.size()); ++i)
    ratios.push_back(static_cast<double>(variant[i]) / static_cast<double>(std::max<uint64_t>(original[i], 1)));
  if (ratios.empty()) return {};
  std::ranges::sort(ratios);
  const double median =
      static_cast<double>(summary_of(variant).median) / static_cast<double>(summary_of(original).median);
  if (ratios.size() < fewest_rounds_for_a_verdict) return {median};
  // The sign test, by the normal distribution: so many rounds may disagree.
  const auto count = static_cast<double>(ratios.size());
  const double allowed = count / 2 - 1.4 * std::sqrt(count);
  const double low = ratios[static_cast<size_t>(allowed)];
  const double high = ratios[ratios.size() - 1 - static_cast<size_t>(allowed)];
  return {median, (low > 1.01 && median >= 1.03) || (high < 1 / 1.01 && median <= 1 / 1.03)};
}

}  // namespace clkiln
