#include "runtime/jobs/planning.h"

#include <algorithm>

#include "runtime/drivers/binaries.h"
#include "runtime/support/envelope.h"

namespace clkiln {
namespace {

using What = TrailRecord::What;

bool is_step(const TrailRecord& record) { return record.what == What::hit || record.what == What::miss; }

/// From the application's own recipe. Nothing for a step that failed, or whose recipe is gone.
std::optional<PlanStep> plan_step_for(const CacheFolder& cache, const Owner& owner, const TrailRecord& record) {
  const CacheKey name = name_of_use(record.key, owner);
  auto stored = is_key(name) ? read_record<StoredRecipe>(cache.path(Part::recipes, name)) : std::nullopt;
  if (!stored) return std::nullopt;
  const Use use = read_use(cache, name).value_or(Use());
  PlanStep step{.key = stored->key_inputs.digest(),
                .identity = program_identity(stored->key_inputs),
                .recipe = std::move(stored->recipe),
                .wants_binary = !row_of(stored->key_inputs).costs.costly_binary,  // where it is cheap, nothing tells
                .build_time = stored->build_time + use.time_of_pieces()};
  for (const UsedPiece& piece : use.pieces) {
    std::string launch = launch_of_piece(piece.name);
    if (launch == any_launch)
      step.wants_binary = true;
    else if (!launch.empty())
      step.launch_shapes.push_back(std::move(launch));
  }
  std::ranges::sort(step.launch_shapes);
  return step;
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
Plan plan_of(const CacheFolder& cache, const std::vector<TrailRecord>& records) {
  constexpr size_t most_bytes = 16 << 20;
  Plan plan{.owner = records[0].owner(), .may_be_uploaded = records[0].may_be_uploaded};
  SourceTable sources;
  size_t bytes = 0;
  for (const TrailRecord& record : records) {
    if (!is_step(record)) continue;
    std::optional<PlanStep> step = bytes < most_bytes ? plan_step_for(cache, plan.owner, record) : PlanStep{record.key};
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
  const CacheKey plan_key = plan_name(records[0].owner(), keys);
  if (keys.size() < 2) return;
  const Plan plan = plan_of(cache, records);
  if (plan.steps.empty()) return;  // they have failed, or were cleared
  if (const std::string path = cache.path(Part::plans, plan_key);
      read_file_if_present(path) == seal(plan) && touch(path))
    return;
  write_plan(cache, plan_key, plan);
  // A run that has only hit has nothing to add to the remote, and its flush should not wait for that.
  if (plan.steps.size() > 1 && std::ranges::count(records, What::miss, &TrailRecord::what) > 0)
    spool.add_upload(plan_key, {.is_plan = true});
}

}  // namespace clkiln
