#include "runtime/jobs/planning.h"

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
  for (const std::string& root : is_key(record.key) ? settings.cache_roots() : Strings()) {
    const CacheFolder cache(root);
    auto stored = read_record<StoredRecipe>(cache.path(Part::recipes, record.key));
    if (!stored) continue;
    const Entry entry = read_record<Entry>(cache.path(Part::entries, record.key)).value_or(Entry{.lean = true});
    return PlanStep{record.key,
                    record.identity,
                    std::move(stored->recipe),
                    launch_shapes_in(entry.binary),
                    !entry.lean,
                    entry.build_time + entry.launch_code_time};
  }
  return std::nullopt;
}

void account_for_guesses(const CacheFolder& cache, const std::string& name, const std::vector<TrailRecord>& records,
                         const Strings& used) {
  Strings wasted;
  for (const TrailRecord& record : records) {
    if (record.what == What::guess && std::ranges::count(used, record.key) == 0) wasted.push_back(record.name);
  }
  const size_t built = wasted.size() + std::ranges::count(records, true, &TrailRecord::was_built_ahead);
  if (built == 0) return;
  append_event(cache, {.time = now(),
                       .application = records[0].name,
                       .outcome = Outcome::background,
                       .reason = fmt::format("{} built ahead, {} used, {} wasted{}{}", built, built - wasted.size(),
                                             wasted.size(), wasted.empty() ? "" : ": ", join(wasted, ", ")),
                       .run = name});
}

size_t size_without_sources(const Recipe& recipe) {
  size_t size = recipe.options.size();
  for (const EmbeddedHeader& header : recipe.headers) size += header.text.size();
  for (const FoundHeader& header : recipe.files) size += sizeof header + pack(header).size();
  for (const Recipe& input : recipe.inputs) size += size_without_sources(input);
  return size;
}

/// Past a certain size, further steps keep only their keys, which still serve to fetch entries in batches.
Plan plan_of(const Settings& settings, const std::vector<TrailRecord>& records) {
  constexpr size_t most_bytes = 16 << 20;
  Plan plan{.application = records[0].name, .may_be_uploaded = records[0].may_be_uploaded};
  SourceTable sources;
  size_t bytes = 0;
  for (const TrailRecord& record : records) {
    if (!is_step(record)) continue;
    std::optional<PlanStep> step = bytes < most_bytes ? plan_step_for(settings, record) : PlanStep{record.key};
    if (!step) continue;
    bytes += sources.share(step->recipe) + size_without_sources(step->recipe);
    plan.steps.push_back(std::move(*step));
  }
  return plan;
}

}  // namespace

void record_run(const Settings& settings, const Spool& spool, const std::string& name,
                const std::vector<TrailRecord>& records) {
  const CacheFolder cache(settings.cache_dir);
  Strings keys;
  for (const TrailRecord& record : records) {
    if (is_step(record)) keys.push_back(record.key);
  }
  account_for_guesses(cache, name, records, keys);
  const CacheKey plan_key = plan_name(keys);
  if (keys.size() < 2) return;
  const Plan plan = plan_of(settings, records);
  if (const std::string path = cache.path(Part::plans, plan_key);
      read_file_if_present(path) == seal(plan) && touch(path))
    return;
  write_plan(cache, plan_key, plan);
  // A run that has only hit has nothing to add to the remote, and its flush should not wait for that.
  if (plan.steps.size() > 1 && std::ranges::count(records, What::miss, &TrailRecord::what) > 0)
    spool.add_upload(plan_key, {.is_plan = true});
}

}  // namespace clkiln
