// Work on a cache that no build waits for.
#pragma once

#include "runtime/cache/folder.h"

namespace clkiln {

/// Evicts if the cache may be too large, compacts the journal, and removes what killed processes left behind.
void keep_up(const CacheFolder& cache, uint64_t max_size);

}  // namespace clkiln
