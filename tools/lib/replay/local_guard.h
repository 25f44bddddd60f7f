// The host cannot read local memory. So a kernel of ours puts guard bytes behind each such argument, calls the user's
// kernel, and then looks at them.
#pragma once

#include "tools/lib/replay/variant.h"

namespace clkiln {

inline constexpr const char* guarding_kernel = "clkiln_guarding";
inline constexpr uint64_t size_of_local_guard = 1024;

/// It has one argument more, a buffer with a byte for each of the others. That becomes 1 if its guard was changed.
std::string source_of_guarding_kernel(const Capture& capture, const Variant& variant);

}  // namespace clkiln
