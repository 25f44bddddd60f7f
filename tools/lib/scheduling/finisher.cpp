#include "tools/lib/scheduling/finisher.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "runtime/jobs/spool.h"
#include "runtime/support/os/resources.h"
#include "tools/lib/scheduling/runs.h"
#include "tools/lib/upkeep/upkeep.h"

namespace clkiln {

namespace {

/// Can be read once a job or a step has come. Other hosts' writes do not show, nor does the end of a process.
class FolderWatch {
 public:
  explicit FolderWatch(const CacheFolder& cache) : cache_(cache), events_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {}

  /// Forgets what has come so far.
  int descriptor() const {
    std::array<char, 4096> block{};
    while (events_ && read(events_.descriptor(), block.data(), block.size()) > 0) continue;
    inotify_add_watch(events_.descriptor(), cache_.root().c_str(), IN_CREATE);
    for (const Part part : {Part::spool, Part::uploads, Part::runs})
      inotify_add_watch(events_.descriptor(), cache_.path(part).c_str(), IN_MOVED_TO | IN_MODIFY | IN_ATTRIB);
    return events_.descriptor();
  }

 private:
  const CacheFolder& cache_;
  const File events_;
};

}  // namespace

void finish(const Settings& settings, const std::string& remote, const std::string& unstored_values) {
  const CacheFolder cache(settings.cache_dir);
  if (!cache.distrust().empty() || chdir("/") != 0) return;
  if (!may_change_cache(settings)) return compact_journal(cache);  // a reader only keeps its own events in bounds
  const Spool spool(cache, {remote}, false);
  Scheduler scheduler(settings, std::max(1U, guesses_that_fit(available_resources()) / 2), true);
  Runs runs(settings, scheduler, remote);
  const FolderWatch watch(cache);
  const auto look = [&] {
    const bool waiting = scheduler.add_due_jobs(remote);
    bool followed = runs.follow();
    if (!scheduler.has_jobs() && runs.settle()) followed = runs.follow(), scheduler.add_due_jobs(remote);
    return waiting || followed || scheduler.has_jobs();
  };
  // Whoever spools a job while the lock is held starts no finisher, so look once more after letting go of it.
  do {
    const File lock = spool.lock_of_finisher(unstored_values);
    if (!lock) break;
    for (int events = watch.descriptor(); look(); events = watch.descriptor())
      scheduler.advance(scheduler.running_guesses() > 0 ? 50ms : 250ms, events);
    measure_usage(cache);  // so that `stats` finds little that is new
    keep_up(cache, settings.max_size);
  } while (look() || cache.gauge() > settings.max_size);
}

bool flush(const Settings& settings, Scheduler& scheduler, std::optional<Duration> timeout) {
  const CacheFolder cache(settings.cache_dir);
  // The layer has spooled nothing in a folder that it cannot use.
  if (!cache.distrust().empty() || !may_change_cache(settings)) return true;
  Runs runs(settings, scheduler, std::nullopt);
  runs.follow();
  scheduler.add_spool();
  const bool finished = scheduler.run(timeout) && (!runs.settle() || (scheduler.add_spool(), scheduler.run(timeout)));
  if (!finished) {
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
