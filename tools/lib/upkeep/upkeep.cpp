#include "tools/lib/upkeep/upkeep.h"

#include "runtime/cache/store/claim.h"
#include "runtime/cache/store/store.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/disk.h"
#include "tools/lib/upkeep/eviction.h"
#include "tools/lib/upkeep/journal_sums.h"
#include "tools/lib/upkeep/stored_files.h"

namespace clkiln {
namespace {

void remove_leftovers(const CacheFolder& cache) {
  for (const PartRow& row : layout) {
    for (const StoredFile& file : row.lifetime > 0s ? stored_files(cache, row.part) : std::vector<StoredFile>()) {
      if (now() - file.used_at > row.lifetime) cache.remove(row.part, file.key);
    }
  }
}

/// Runs `work`, and returns false if the disk or a quota had no room for it.
bool finds_room(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const SystemError& error) {
    if (!error.is_for_lack_of_room()) throw;
    return false;
  }
}

bool needs_eviction(const CacheFolder& cache, uint64_t max_size) {
  const uint64_t size = cache.gauge();
  return size > max_size || (size > size_of_empty_cache && !Disk::holding(cache.root()).has_room_for(0));
}

}  // namespace

void tidy_up(const CacheFolder& cache, uint64_t max_size) {
  finds_room([&] { compact_journal(cache, max_size / 10); });
  remove_leftovers(cache);
}

Usage evict_if_need_be(const CacheFolder& cache, uint64_t max_size, bool always) {
  if (!always && !needs_eviction(cache, max_size)) return {};
  Claim claim(cache, digest("eviction"), 1min);
  claim.watch(Claim::Compiler::elsewhere);
  if (!always && !needs_eviction(cache, max_size)) return {};
  return evict(cache, max_size, Disk::holding(cache.root()).bytes_to_give_back());
}

Usage keep_up(const CacheFolder& cache, uint64_t max_size, bool always) {
  tidy_up(cache, max_size);
  return evict_if_need_be(cache, max_size, always || !cache.is_measured());
}

void give_room_back_if_writes_fail(const CacheFolder& cache, uint64_t max_size) {
  const Disk disk = Disk::holding(cache.root());
  const std::string trial(1 << 20, 'x');
  if (cache.gauge() <= size_of_empty_cache || !disk.has_room_for(trial.size())) return;
  const std::string path = cache.path(Part::tmp, temporary_name());
  if (finds_room([&] { replace_file(path, trial); }))
    remove_file(path);
  else
    evict(cache, max_size, disk.reserved_bytes());
}

}  // namespace clkiln
