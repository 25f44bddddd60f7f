// Work on a cache that no build waits for.
#pragma once

#include "runtime/cache/store/store.h"
#include "tools/lib/upkeep/stored_files.h"

namespace clkiln {

/// Compacts the journal, and removes what killed processes left behind.
void tidy_up(const CacheFolder& cache, uint64_t max_size);
/// That is if the folder may be too large, or its disk is nearly full, or with `always`. Returns the entries that went.
Usage evict_if_need_be(const CacheFolder& cache, uint64_t max_size, bool always = false);
/// Both of these. It also measures a folder that never was.
Usage keep_up(const CacheFolder& cache, uint64_t max_size, bool always = false);
/// A network file system does not tell of its quotas. This tries a write, and evicts if there is no room for that.
void give_room_back_if_writes_fail(const CacheFolder& cache, uint64_t max_size);

}  // namespace clkiln
