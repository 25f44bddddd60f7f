// Work on a cache that no build waits for.
#pragma once

#include "runtime/cache/store/store.h"

namespace clkiln {

/// Compacts the journal, removes what killed processes left behind, and evicts if the folder may be too large, or with
/// `always` in any case. Returns the entries that went.
Usage keep_up(const CacheFolder& cache, uint64_t max_size, bool always = false);

}  // namespace clkiln
