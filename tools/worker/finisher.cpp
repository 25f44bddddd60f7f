#include <sys/resource.h>
#include <unistd.h>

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
  // Whoever spools a job while the lock is held starts no finisher, so look once more after letting go of it.
  do {
    const File lock = cache.lock(finisher_lock_name(), false);
    if (!lock) break;
    while (drain.run_due()) sleep_microseconds(milliseconds(250));
    keep_up(cache, settings.max_size);
  } while (drain.has_jobs());
  return 0;
}

}  // namespace clkiln
