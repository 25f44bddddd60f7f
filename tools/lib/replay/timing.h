// What can be said of kernel times on a machine whose speed wanders.
#pragma once

#include <cstdint>
#include <vector>

namespace clkiln {

/// In nanoseconds, one for each round.
using RoundTimes = std::vector<uint64_t>;

struct TimeSummary {
  uint64_t median = 0;
  /// Half the distance between the quartiles, as a share of the median.
  double spread = 0;
};
TimeSummary summary_of(RoundTimes times);

struct TimeChange {
  /// Of the two medians.
  double ratio = 1;
  bool is_clear = false;
};
/// A variant that takes so many times as long as another in each of a few rounds needs no more of them.
inline constexpr double ratio_for_dropping = 1.3;
inline constexpr int fewest_rounds_for_a_verdict = 8;
/// Both were taken in the same rounds. A change is clear if it is at least 3 %, and so many rounds show at least 1 %
/// that chance would give them less than once in a hundred tries.
TimeChange change_between(const RoundTimes& original, const RoundTimes& variant);

}  // namespace clkiln
