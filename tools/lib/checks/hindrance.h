// The rights in a cache's folder, as `doctor` checks them.
#pragma once

#include "runtime/cache/folder.h"

namespace clkiln {

/// Why this user cannot store in it, or others of its group cannot use what is stored; empty if all is well.
std::string hindrance_in(const CacheFolder& cache);

}  // namespace clkiln
