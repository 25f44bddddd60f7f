// The sizes that a kernel is launched with.
#pragma once

#include <numeric>

#include "runtime/support/packing.h"

namespace clkiln {

/// One for each dimension.
using Sizes = std::vector<size_t>;

/// Such as 16x8.
inline std::string text_of(const Sizes& sizes) { return fmt::format("{}", fmt::join(sizes, "x")); }
inline size_t items_in(const Sizes& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), size_t{1}, std::multiplies());
}

struct LaunchShape {
  Sizes global;
  /// Both are empty where the application gave none.
  Sizes local;
  Sizes offset;
  CLKILN_FIELDS(global, local, offset)

  /// Of the arguments of clEnqueueNDRangeKernel. It is empty if the driver must refuse those.
  static LaunchShape of(unsigned dimensions, const size_t* offset, const size_t* global, const size_t* local) {
    const auto copy = [&](const size_t* sizes) {
      return sizes != nullptr && dimensions <= 3 ? Sizes(sizes, sizes + dimensions) : Sizes();
    };
    return {copy(global), copy(local), copy(offset)};
  }
  /// Such as 640x480/16x16, and without the offset.
  std::string text() const { return text_of(global) + (local.empty() ? "" : "/" + text_of(local)); }
};

}  // namespace clkiln
