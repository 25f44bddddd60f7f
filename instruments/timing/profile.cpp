#include "instruments/timing/profile.h"

#include <algorithm>
#include <cmath>

namespace clkiln {

constexpr double steps_for_each_doubling = 64;

void TimeCounts::add(const Step& more) {
  const auto place = std::ranges::lower_bound(steps_, more.number, {}, &Step::number);
  if (place != steps_.end() && place->number == more.number)
    place->count += more.count;
  else
    steps_.insert(place, more);
}

void TimeCounts::add(uint64_t nanoseconds) {
  add(Step{static_cast<uint32_t>(std::lround(std::log2(nanoseconds) * steps_for_each_doubling)), 1});
}

void TimeCounts::add(const TimeCounts& more) {
  for (const Step& step : more.steps_) add(step);
}

uint64_t TimeCounts::quantile(double share) const {
  double left = 0;
  for (const Step& step : steps_) left += share * static_cast<double>(step.count);
  for (const Step& step : steps_) {
    left -= static_cast<double>(step.count);
    if (left <= 0) return std::llround(std::exp2(step.number / steps_for_each_doubling));
  }
  return 0;
}

void KernelTimes::add(const KernelTimes& more) {
  launches += more.launches;
  timed += more.timed;
  nanoseconds += more.nanoseconds;
  longest = std::max(longest, more.longest);
  counts.add(more.counts);
}

uint64_t KernelTimes::median() const {
  const uint64_t middle = timed > 1 ? counts.quantile(0.5) : 0;
  return middle > 0 ? std::min(middle, longest) : nanoseconds / std::max<uint64_t>(timed, 1);
}

}  // namespace clkiln
