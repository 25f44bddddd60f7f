#include "tools/lib/upkeep/upkeep.h"

#include "runtime/cache/store/store.h"
#include "tools/lib/upkeep/eviction.h"
#include "tools/lib/upkeep/journal_sums.h"

namespace clkiln {

Usage keep_up(const CacheFolder& cache, uint64_t max_size, bool always) {
  const File lock = cache.lock("upkeep");
  compact_journal(cache, max_size / 10);
  for (const PartRow& row : layout) {
    for (const StoredFile& file : row.lifetime > 0s ? stored_files(cache, row.part) : std::vector<StoredFile>()) {
      if (now() - file.used_at > row.lifetime) cache.remove(row.part, file.key);
    }
  }
  return always || cache.gauge() > max_size || !cache.is_measured() ? evict(cache, max_size) : Usage();
}

}  // namespace clkiln
