#include "runtime/cache/upkeep.h"

#include <unistd.h>

#include "runtime/cache/journal.h"
#include "runtime/cache/store.h"
#include "runtime/support/system.h"

namespace clkiln {
namespace {

void remove_older_than(const CacheFolder& cache, std::string_view part, int64_t age) {
  for (const std::string& name : list_folder(cache.path(part))) {
    // cache_dir may point at a folder that holds more, such as a tmp of the user's own.
    if (!is_key(name) && !matches_any(".clkiln-* finisher-*", name)) continue;
    const auto status = status_of(cache.path(part, name));
    if (status && now_microseconds() - modified_at(*status) > age) unlink(cache.path(part, name).c_str());
  }
}

}  // namespace

void keep_up(const CacheFolder& cache, uint64_t max_size) {
  const File lock = cache.lock("upkeep", true);
  if (may_exceed(cache, max_size)) evict(cache, max_size);
  compact_journal(cache);
  remove_older_than(cache, "tmp", seconds(60));
  remove_older_than(cache, "spool", days(7));
  remove_older_than(cache, "uploads", days(7));
  remove_older_than(cache, "claims", seconds(60));
  remove_older_than(cache, "drivers", days(30));
  remove_older_than(cache, "probes", days(365));
  remove_older_than(cache, "locks", days(30));
}

}  // namespace clkiln
