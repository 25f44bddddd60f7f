#include "tools/lib/replay/comparing.h"

#include <algorithm>
#include <cmath>

namespace clkiln {
namespace {

/// How many steps lie between two floating-point numbers of this size, given by their bits.
double ulp_between(uint64_t one, uint64_t other, size_t size) {
  const uint64_t sign = uint64_t{1} << (8 * size - 1);
  const auto [low, high] = std::minmax({one & ~sign, other & ~sign});
  return static_cast<double>((one & sign) == (other & sign) ? high - low : high + low);
}

/// Whether this NaN is one that arithmetic makes on some device. Any other may be an integer that a kernel has packed.
bool is_usual_nan(uint64_t bits, size_t size) {
  const uint64_t sign = uint64_t{1} << (8 * size - 1);
  const uint64_t quiet = size == 2 ? 0x7e00 : size == 4 ? 0x7fc00000 : 0x7ff8000000000000;
  return (bits & ~sign) == quiet || bits == sign - 1;
}

std::string place_of(uint64_t index, const Sizes& shape) {
  Sizes place(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) place[axis] = index % shape[axis];
  return fmt::format("[{}]", fmt::join(place, ", "));
}

/// Returns whether the two are within the tolerance.
bool add_error_of(double expected, double found, double ulp, const Tolerance& tolerance, ArrayDifference& difference) {
  const bool are_finite = std::isfinite(expected) && std::isfinite(found);
  const double absolute = are_finite ? std::abs(expected - found) : INFINITY;
  const double relative = are_finite ? absolute / std::abs(expected) : INFINITY;
  difference.largest_ulp = std::max<double>(difference.largest_ulp, are_finite ? ulp : INFINITY);
  difference.largest_absolute = std::max(difference.largest_absolute, absolute);
  difference.largest_relative = std::max(difference.largest_relative, relative);
  return are_finite && (ulp <= tolerance.ulp || relative <= tolerance.relative || absolute <= tolerance.absolute);
}

/// The same for two that differ, though they may be too large for their doubles to show it.
bool add_error_of_integer(double expected, double found, const Tolerance& tolerance, ArrayDifference& difference) {
  const double absolute = std::max(1.0, std::abs(expected - found));
  difference.largest_absolute = std::max(difference.largest_absolute, absolute);
  return absolute <= tolerance.absolute;
}

/// For two elements whose bits differ.
bool add_error_at(size_t index, const TypedArray& expected, std::string_view found, const Tolerance& tolerance,
                  ArrayDifference& difference) {
  const ScalarType& type = expected.type;
  const double captured = number_at(expected.bytes, type, index);
  const double now = number_at(found, type, index);
  if (!type.is_float()) return add_error_of_integer(captured, now, tolerance, difference);
  const size_t size = type.size();
  const uint64_t ours = bits_at(expected.bytes, size, index);
  const uint64_t theirs = bits_at(found, size, index);
  if (captured == now || (is_usual_nan(ours, size) && is_usual_nan(theirs, size))) {
    ++difference.with_other_sign;
    return true;
  }
  return add_error_of(captured, now, ulp_between(ours, theirs, size), tolerance, difference);
}

}  // namespace

ArrayDifference difference_of(const TypedArray& expected, std::string_view found, const OutputRule& rule) {
  const ScalarType& type = expected.type;
  const size_t size = type.size();
  const size_t count = expected.bytes.size() / size;
  const bool skips_fourths = rule.ignored == OutputRule::Ignored::fourths;
  ArrayDifference difference{.elements = skips_fourths ? count - count / 4 : count};
  if (expected.bytes == found || rule.ignored == OutputRule::Ignored::all) return difference;
  for (size_t i = 0; i < count; ++i) {
    if (bits_at(expected.bytes, size, i) == bits_at(found, size, i)) continue;
    const bool is_fourth = i % 4 == 3;
    const bool is_skipped = is_fourth && skips_fourths;
    if (!is_skipped && add_error_at(i, expected, found, rule.tolerance, difference)) continue;
    if (is_fourth) ++difference.fourths;
    if (is_skipped) continue;
    ++difference.differing;
    if (difference.differing > 1) continue;
    difference.first = i;
    difference.first_place = place_of(i, expected.shape);
    difference.expected = number_text(expected.bytes, type, i);
    difference.found = number_text(found, type, i);
  }
  return difference;
}

}  // namespace clkiln
