// Keeping the whole of a cache's folder within a size.
#pragma once

#include "runtime/cache/store/store.h"
#include "tools/lib/upkeep/stored_files.h"

namespace clkiln {

/// Removes what was least recently used until the folder fits, and returns the entries that went. The newest entry and
/// the newest job stay unless they alone are larger than `max_size`. The folder also shrinks by `to_give_back` at
/// least.
Usage evict(const CacheFolder& cache, uint64_t max_size, uint64_t to_give_back = 0);
struct CacheSize {
  /// What `max_size` bounds.
  uint64_t room = 0;
  Usage entries;
};
CacheSize measure(const CacheFolder& cache);
/// Returns the entries among those that went.
Usage remove_files(const CacheFolder& cache, const std::vector<StoredFile>& files);
/// Removes the jobs and trails that `is_doomed` picks, each once no worker is at it.
void remove_pending_work(const CacheFolder& cache, const std::function<bool(const StoredFile&)>& is_doomed);
/// Removes the entries that were last used before `since`, and what only they needed. Returns those entries.
Usage expire(const CacheFolder& cache, Time since);
/// Removes all that holds code, a source, an option or a name, and returns the entries that went.
Usage clear(const CacheFolder& cache);

}  // namespace clkiln
