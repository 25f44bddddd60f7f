#include "runtime/jobs/finisher.h"

#include <sys/resource.h>
#include <unistd.h>

#include <thread>

#include "runtime/cache/upkeep.h"
#include "runtime/jobs/spool.h"

namespace clkiln {

void finish(const Settings& settings, const std::string& remote) {
  const CacheFolder cache(settings.cache_dir);
  if (!cache.distrust().empty() || chdir("/") != 0) return;
  setpriority(PRIO_PROCESS, 0, 10);
  const Spool spool(cache, {remote}, false);
  Scheduler scheduler(settings, 1);
  // Whoever spools a job while the lock is held starts no finisher, so look once more after letting go of it.
  do {
    const File lock = spool.lock_of_finisher();
    if (!lock) break;
    for (bool more = true; more; std::this_thread::sleep_for(more ? 250ms : 0ms)) {
      more = scheduler.add_due_jobs(remote);
      scheduler.run();
    }
    measure_usage(cache);  // so that `stats` finds little that is new
    keep_up(cache, settings.max_size);
  } while (scheduler.add_due_jobs(remote) || scheduler.has_jobs() || cache.gauge() > settings.max_size);
}

bool flush(const Settings& settings, Scheduler& scheduler, std::optional<Duration> timeout) {
  const CacheFolder cache(settings.cache_dir);
  // The layer has spooled nothing in a folder that it cannot use.
  if (!cache.distrust().empty() || settings.mode == Mode::readonly || access(cache.root().c_str(), W_OK) != 0)
    return true;
  scheduler.add_spool();
  if (!scheduler.run(timeout)) {
    Spool(cache, destination_of(settings), true).wake_finisher();
    return false;
  }
  keep_up(cache, settings.max_size);
  Strings reasons;
  for (const auto& [remote, reason] : scheduler.failed_uploads()) reasons.push_back(remote + ": " + reason);
  if (reasons.empty()) return true;
  fail("entries are stored here, but not all are uploaded: {}; the uploads wait in {}", join(reasons, "; "),
       cache.path(Part::uploads));
}

}  // namespace clkiln
