// How an output differs from the captured one.
#pragma once

#include "tools/lib/replay/arrays.h"

namespace clkiln {

/// Numbers that meet any of these count as equal. Only the last is also for integers.
struct Tolerance {
  double ulp = 0;
  double relative = 0;
  double absolute = 0;
  CLKILN_FIELDS(ulp, relative, absolute)
};

struct OutputRule {
  /// A vector of three has a fourth element, which is usually padding.
  enum class Ignored : uint8_t { nothing, fourths, all };

  Tolerance tolerance;
  Ignored ignored = Ignored::nothing;
  CLKILN_FIELDS(tolerance, ignored)
};

struct ArrayDifference {
  uint64_t elements = 0;
  /// Beyond the tolerance.
  uint64_t differing = 0;
  /// Of those: its index, and its two values.
  uint64_t first = 0;
  std::string first_place;
  std::string expected;
  std::string found;
  /// Of all numbers, also within the tolerance. They are infinite where only one of two is finite.
  double largest_ulp = 0;
  double largest_relative = 0;
  double largest_absolute = 0;
  /// Zeros and usual NaNs whose bits differ. They count as equal.
  uint64_t with_other_sign = 0;
  /// How many fourth elements differ, also if they are ignored.
  uint64_t fourths = 0;
  CLKILN_FIELDS(elements, differing, first, first_place, expected, found, largest_ulp, largest_relative,
                largest_absolute, with_other_sign, fourths)
};

/// `found` has the size of `expected`.
ArrayDifference difference_of(const TypedArray& expected, std::string_view found, const OutputRule& rule);

}  // namespace clkiln
