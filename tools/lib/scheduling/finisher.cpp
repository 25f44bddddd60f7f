#include "tools/lib/scheduling/finisher.h"

#include <algorithm>

#include "runtime/jobs/spool.h"
#include "runtime/support/os/resources.h"
#include "tools/lib/os/folder_watch.h"
#include "tools/lib/scheduling/runs.h"
#include "tools/lib/upkeep/eviction.h"
#include "tools/lib/upkeep/journal_sums.h"
#include "tools/lib/upkeep/upkeep.h"

namespace clkiln {

namespace {

class Finisher {
 public:
  Finisher(const Settings& settings, const std::string& remote)
      : settings_(settings),
        remote_(remote),
        cache_(settings.cache_dir),
        scheduler_(settings, std::max(1U, guesses_that_fit(available_resources()) / 2), true),
        runs_(settings, scheduler_, remote) {}

  /// Takes up what is new. Returns whether there is work, or will be.
  [[nodiscard]] bool look_for_work() {
    watch_.reset(cache_.root(), {cache_.path(Part::spool), cache_.path(Part::uploads), cache_.path(Part::runs)});
    const bool more_will_be_due = scheduler_.add_due_jobs(remote_);
    bool runs_go_on = runs_.follow();
    if (!scheduler_.has_jobs() && runs_.make_plans()) {
      runs_go_on = runs_.follow();
      std::ignore = scheduler_.add_due_jobs(remote_);  // the plans' uploads
    }
    return more_will_be_due || runs_go_on || scheduler_.has_jobs();
  }

  void work_until_idle() {
    // The upkeep comes first. Once the application has ended, its harness may be removing the folder around the cache.
    std::ignore = look_for_work();
    scheduler_.advance(0s);
    tidy_up(cache_, settings_.max_size);
    if (!cache_.is_measured()) evict(cache_, UINT64_MAX);  // which only measures
    give_room_back_if_writes_fail(cache_, settings_.max_size);
    // The watch shows neither other hosts' writes nor the end of a process, so the waits are short.
    while (look_for_work()) scheduler_.advance(scheduler_.running_guesses() > 0 ? 50ms : 250ms, watch_.descriptor());
    evict_if_need_be(cache_, settings_.max_size);
  }

 private:
  const Settings& settings_;
  const std::string& remote_;
  const CacheFolder cache_;
  Scheduler scheduler_;
  Runs runs_;
  const FolderWatch watch_;
};

/// Returns false if `timeout` ran out.
bool run_all_jobs(const Settings& settings, Scheduler& scheduler, std::optional<Duration> timeout) {
  Runs runs(settings, scheduler, std::nullopt);
  std::ignore = runs.follow();
  scheduler.add_spool();
  if (!scheduler.run_for(timeout)) return false;
  if (!runs.make_plans()) return true;
  scheduler.add_spool();  // the plans' uploads
  return scheduler.run_for(timeout);
}

}  // namespace

void finish(const Settings& settings, const std::string& remote, const std::string& unstored_values) {
  const CacheFolder cache(settings.cache_dir);
  if (!cache.distrust().empty() || !try_enter_folder("/")) return;
  if (!may_change_cache(settings)) {
    compact_journal(cache);  // a reader only keeps its own events in bounds
    return;
  }
  const Spool spool(cache, {remote}, false);
  Finisher finisher(settings, remote);
  constexpr int most_rounds_for_size = 3;
  int rounds = 0;
  // Whoever spools a job while the lock is held starts no finisher, so look once more after letting go of it.
  do {
    const File lock = spool.lock_of_finisher(unstored_values);
    if (!lock) break;
    finisher.work_until_idle();
    ++rounds;
  } while (finisher.look_for_work() || (cache.gauge() > settings.max_size && rounds < most_rounds_for_size));
}

bool flush(const Settings& settings, Scheduler& scheduler, std::optional<Duration> timeout) {
  const CacheFolder cache(settings.cache_dir);
  // The layer has spooled nothing in a folder that it cannot use.
  if (!cache.distrust().empty() || !may_change_cache(settings)) return true;
  if (!run_all_jobs(settings, scheduler, timeout)) {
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
