#include "tools/lib/scheduling/planning.h"

#include <algorithm>

#include "runtime/cache/store/store.h"
#include "runtime/drivers/binaries.h"
#include "runtime/support/envelope.h"

namespace clkiln {
namespace {

using What = TrailRecord::What;

bool is_step(const TrailRecord& record) { return record.what == What::hit || record.what == What::miss; }

/// Nothing for a step that failed, or whose recipe is gone.
std::optional<PlanStep> plan_step_for(const Settings& settings, const TrailRecord& record) {
  Strings roots{settings.cache_dir};
  std::ranges::copy(settings.readonly_dirs, std::back_inserter(roots));
  for (const std::string& root : is_key(record.key) ? roots : Strings()) {
    const CacheFolder cache(root);
    auto stored = read_record<StoredRecipe>(cache.path(Part::recipes, record.key));
    if (!stored) continue;
    const Entry entry = read_record<Entry>(cache.path(Part::entries, record.key)).value_or(Entry{.lean = true});
    return PlanStep{record.key,  record.identity, std::move(stored->recipe), launch_shapes_in(entry.binary),
                    !entry.lean, entry.build_time};
  }
  return std::nullopt;
}

void account_for_guesses(const CacheFolder& cache, const std::string& name, const std::vector<TrailRecord>& records,
                         const Strings& used) {
  size_t built = 0;
  Strings wasted;
  for (const TrailRecord& record : records) {
    built += record.what == What::guess ? 1 : 0;
    if (record.what == What::guess && std::ranges::count(used, record.key) == 0) wasted.push_back(record.name);
  }
  if (built == 0) return;
  append_event(cache, {.time = now(),
                       .application = records[0].name,
                       .outcome = Outcome::background,
                       .reason = fmt::format("{} built ahead, {} used, {} wasted{}{}", built, built - wasted.size(),
                                             wasted.size(), wasted.empty() ? "" : ": ", join(wasted, ", ")),
                       .run = name});
}

}  // namespace

void record_run(const Settings& settings, const std::string& name, const std::vector<TrailRecord>& records) {
  const CacheFolder cache(settings.cache_dir);
  Strings keys;
  for (const TrailRecord& record : records) {
    if (is_step(record)) keys.push_back(record.key);
  }
  account_for_guesses(cache, name, records, keys);
  const CacheKey plan_key = plan_name(keys);
  if (keys.size() < 2) return;
  Plan plan{.application = records[0].name, .may_be_uploaded = records[0].may_be_uploaded};
  for (const TrailRecord& record : records) {
    if (auto step = is_step(record) ? plan_step_for(settings, record) : std::nullopt)
      plan.steps.push_back(std::move(*step));
  }
  if (const std::string path = cache.path(Part::plans, plan_key);
      read_file_if_present(path) == seal(plan) && touch(path))
    return;
  write_plan(cache, plan_key, plan);
  // A run that has only hit has nothing to add to the remote, and its flush should not wait for that.
  if (plan.steps.size() > 1 && std::ranges::count(records, What::miss, &TrailRecord::what) > 0)
    Spool(cache, records[0].destination, false).add_upload(plan_key, {.is_plan = true});
}

}  // namespace clkiln
