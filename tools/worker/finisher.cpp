#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/cache/store.h"
#include "runtime/cache/upkeep.h"
#include "runtime/support/system.h"
#include "tools/common/drain.h"
#include "tools/worker/roles.h"

namespace clkiln {

int finish(const Settings& settings) {
  const CacheFolder cache(settings.cache_dir);
  if (!cache.distrust().empty() || chdir("/") != 0) return 1;
  setpriority(PRIO_PROCESS, 0, 10);
  Drain drain(cache);
  bool uploading = settings.uploads();
  // Whoever spools a job while the lock is held starts no finisher, so look once more after letting go of it.
  do {
    const File lock = cache.lock(finisher_lock_name(), false);
    if (!lock) break;
    for (bool more = true; more; sleep_microseconds(milliseconds(more ? 250 : 0))) {
      more = drain.run_due();
      uploading = uploading && upload(settings) == 0;
    }
    keep_up(cache, settings.max_size);
    measure_usage(cache);  // so that `stats` finds little that is new
  } while (drain.has_jobs() || (uploading && std::ranges::any_of(list_folder(cache.path("uploads")), is_key)));
  return 0;
}

}  // namespace clkiln
