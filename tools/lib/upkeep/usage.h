// How many entries a cache holds, and their size.
#pragma once

#include "runtime/cache/folder.h"

namespace clkiln {

struct Usage {
  uint64_t entries = 0;
  uint64_t bytes = 0;
};

/// Lists only those folders that changed since the last call, and in a large cache measures only the new files.
Usage measure_usage(const CacheFolder& cache);

}  // namespace clkiln
