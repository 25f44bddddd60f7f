#include "runtime/pipeline/storing.h"

#include <algorithm>

#include <set>
#include "runtime/cache/key/bypass.h"
#include "runtime/cache/key/normal/normal_form.h"
#include "runtime/pipeline/explaining.h"
#include "runtime/pipeline/failures.h"
#include "runtime/pipeline/late_code.h"
#include "runtime/pipeline/records.h"
#include "runtime/pipeline/using.h"

namespace clkiln {
namespace {

bool inputs_are_unchanged(const KeyedRequest& keyed) {
  try {
    const KeyInputs after = describe(keyed.request->recipe, keyed.request.driver());
    return after.digest() == keyed.request->recipe.digest && after.header_versions == keyed.inputs->header_versions;
  } catch (const Bypass&) {
    return false;  // they can no longer be bounded
  }
}

void leave_entries_to_jobs(Runtime& runtime, const KeyedRequest& keyed, const BuildResult& result) {
  const BuildRequest& request = keyed.request;
  for (size_t i = 0; i < keyed.keys.size(); ++i) {
    const StoreTask task{recipe_to_store(keyed, i, result.processor_time), request->devices[i].name};
    write_recipe(runtime.cache.folder(), name_of_use(keyed.keys[i], keyed.owner), task.stored);
    runtime.spool.add(keyed.keys[i], task, request.driver());
  }
}

BuildCache::Stored store_entry(Runtime& runtime, const KeyedRequest& keyed, size_t index, const Entry& entry,
                               Event& event) {
  // An application may be waiting for a guess, and needs its pieces at once.
  if (keyed.request.is<GuessedStep>()) keyed.shelves[index]->settle(std::nullopt);
  const BuildCache::Stored stored = runtime.cache.store(entry, event);
  if (stored == BuildCache::Stored::never) return stored;
  try {
    upload(runtime, record_use(runtime, keyed, index, entry).use, {.awaits_more = launches_add_pieces(keyed)}, event);
  } catch (const Error& trouble) {
    event.add_error(fmt::format("storing failed: {}", trouble.what()));
  }
  return stored;
}

/// Returns the entries, or none if they are left to jobs.
std::vector<Record> store_entries(Runtime& runtime, const KeyedRequest& keyed, BuildResult& result, Event& event) {
  const BuildRequest& request = keyed.request;
  result.has_given_lean_binary = request.row().costs.costly_binary && launches_add_pieces(keyed);
  std::vector<Entry> entries = entries_of(runtime, keyed, result, event);
  if (result.has_given_lean_binary && std::ranges::any_of(entries, &std::string::empty, &Entry::binary)) {
    leave_entries_to_jobs(runtime, keyed, result);
    return {};
  }
  std::vector<Record> records;
  Strings normal_keys;
  for (size_t i = 0; i < entries.size(); ++i) {
    normal_keys.push_back(entries[i].normal_key);
    keyed.late_code->take_out(keyed, i, entries[i]);
    records.push_back(std::make_shared<const Entry>(std::move(entries[i])));
  }
  result.recipe.normal_key = normal_key_for_links(normal_keys);
  std::set<BuildCache::Stored> outcomes;
  for (size_t i = 0; i < records.size(); ++i) {
    outcomes.insert(store_entry(runtime, keyed, i, *records[i], event));
    result.full_binaries.push_back(follow_entry(runtime, keyed, i, records[i], false, event));
  }
  result.is_built_ahead = !request.guessed_run().empty() && outcomes.contains(BuildCache::Stored::now) &&
                          !outcomes.contains(BuildCache::Stored::never);
  if (result.is_built_ahead) {
    event.set_cause(Cause::built_ahead);
    event.reason = event.cause;
  }
  return records;
}

/// For a result that is certain to be that of its key, unless its inputs have changed meanwhile.
void store_exact(Runtime& runtime, const KeyedRequest& keyed, size_t missed, BuildResult& result, Event& event) {
  const CacheKey earlier = explain_miss(runtime, keyed, missed, result, event);
  const bool is_wanted = result.succeeded && keyed.stores;
  if (is_wanted && !inputs_are_unchanged(keyed)) {
    // An application may rewrite its headers between builds, which only makes a guess wrong.
    if (keyed.request.guessed_run().empty())
      event.add_error("not stored: a header or the environment changed during the compile");
    return;
  }
  result.recipe.digest = keyed.request->recipe.digest;
  if (!is_wanted) return;
  try {
    const std::vector<Record> records = store_entries(runtime, keyed, result, event);
    if (!records.empty()) keyed.late_code->learn_from(earlier, keyed, missed, *records[missed], event);
  } catch (const Bypass& reason) {
    explain_bypass(Cause::not_cacheable, reason.what(), event);
  }
}

}  // namespace

void note_miss_of_worker(Runtime& runtime, const KeyedRequest& keyed, size_t missed, const BuildResult& result,
                         Event& event) {
  const CacheKey earlier = explain_miss(runtime, keyed, missed, result, event);
  keyed.late_code->learn_from(earlier, keyed, missed, *result.records.at(missed), event);
}

void store(Runtime& runtime, const KeyedRequest& keyed, size_t missed, BuildResult& result, Event& event) {
  const BuildRequest& request = keyed.request;
  result.recipe.digest.clear();
  if (!result.why_inexact.empty() && !request->recipe.layers_below.empty())
    result.recipe.digest_above_layers = request->recipe.digest;
  if (!result.succeeded) keep_failure(runtime, keyed, missed, result);
  if (keyed.inputs && !result.why_inexact.empty())
    explain_bypass(Cause::not_cacheable, result.why_inexact, event);
  else if (keyed.inputs)
    store_exact(runtime, keyed, missed, result, event);
  // Where machine code is lacking, the job for that decides when a probe is worth its time.
  if (runtime.settings.compiler == CompilerChoice::automatic && request->targets.empty() &&
      !request.row().lacks_machine_code())
    runtime.back_ends.probes.request(request->devices[0]);
}

}  // namespace clkiln
