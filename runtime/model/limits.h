// Past one of these limits a build is passed through uncached, and the command refuses it.
#pragma once

#include <cstddef>

namespace clkiln {

inline constexpr size_t max_source_size = size_t{256} << 20;
inline constexpr size_t max_headers = 10'000;
inline constexpr int max_include_depth = 200;

}  // namespace clkiln
