#include "runtime/pipeline/storing.h"

#include <algorithm>

#include "runtime/cache/key/bypass.h"
#include "runtime/cache/key/normal/normal_form.h"
#include "runtime/cache/store/kept_headers.h"
#include "runtime/cache/store/store.h"
#include "runtime/pipeline/cutting_off.h"
#include "runtime/pipeline/driver_files.h"
#include "runtime/pipeline/failures.h"
#include "runtime/pipeline/machine_code.h"
#include "runtime/pipeline/records.h"
#include "runtime/support/envelope.h"

namespace clkiln {
namespace {

bool inputs_are_unchanged(const KeyedRequest& keyed) {
  try {
    const KeyInputs after = describe(keyed.request->recipe, keyed.request.driver());
    return after.digest() == keyed.request->recipe.digest && after.header_versions == keyed.inputs->header_versions;
  } catch (const Bypass&) {
    return false;
  }
}

void spool_drafts(Runtime& runtime, const BuildRequest& request, const std::vector<Entry>& drafts) {
  keep_headers(runtime.cache.folder(), request->recipe);
  for (const Entry& draft : drafts) {
    write_recipe(runtime.cache.folder(), draft, request->recipe);
    runtime.spool.add(draft.key, StoreTask{draft, request->recipe}, request.driver());
  }
}

/// Whoever has taken the work over from a slow worker, or raced it, may have stored a better one meanwhile.
bool is_needless(Runtime& runtime, const Entry& entry) {
  const auto stored = read_record<Entry>(runtime.cache.folder().path(Part::entries, entry.key));
  if (!stored) return false;
  return entry.sharing == Sharing::undecided ||
         (stored->sharing == entry.sharing && stored->richness() > entry.richness());
}

void store_entries(Runtime& runtime, const KeyedRequest& keyed, BuildResult& result, Event& event) {
  const BuildRequest& request = keyed.request;
  const bool awaits_launches = request.is<ApplicationStep>() && request->recipe.makes_executable() &&
                               request.row().finisher->lack() == EntryFinisher::Lack::launch_code;
  result.has_given_lean_binary = awaits_launches;
  std::vector<Entry> entries = entries_of(runtime, keyed, result, event);
  if (awaits_launches && std::ranges::count(entries, "", &Entry::binary) > 0) {
    spool_drafts(runtime, request, entries);
    return;
  }
  Strings normal_keys;
  for (const Entry& entry : entries) {
    normal_keys.push_back(entry.normal_key);
    if (awaits_launches) result.new_entries.push_back(std::make_shared<const Entry>(entry));
  }
  result.recipe.normal_key = normal_key_for_links(normal_keys);
  add_driver_files(keyed, event, entries);
  const bool is_refresh = keyed.policy.mode == Mode::refresh;
  bool is_any_new = false;
  for (Entry& entry : entries) {
    if (!is_refresh && is_needless(runtime, entry)) continue;
    is_any_new = true;
    take_own_machine_code(request, entry);
    if (awaits_launches && !is_refresh) take_earlier_launch_code(runtime, request.driver(), entry, event);
    runtime.store(entry, request->recipe, event);
    spool_machine_code(runtime, request, entry, event);
    if (awaits_launches && event.errors == 0) runtime.watches.expect_launches(entry, request->devices[0].driver);
  }
  if (request.guessed_run().empty() || event.errors > 0 || !is_any_new) return;
  event.cause = built_ahead_cause;
  event.reason = built_ahead_cause;
}

void explain_miss(Runtime& runtime, const KeyedRequest& keyed, const BuildResult& result, Event& event) {
  const BuildRequest& request = keyed.request;
  if (!request.guessed_run().empty()) return;
  const Device& missed = request->devices[std::ranges::find(keyed.keys, event.key) - keyed.keys.begin()];
  runtime.cache.explain_miss(keyed.inputs->on(missed), result.succeeded && keyed.stores, runtime.spool.holds(event.key),
                             keyed.policy.uses_remote, event);
  const bool may_be_harmless = matches_any({"the source changed", "a header changed"}, event.cause);
  if (!may_be_harmless || !result.succeeded || request->recipe.language != Language::opencl_c) return;
  const bool has_diagnostic = log_may_show_positions(request->recipe, result.logs.at(0));
  const std::string why = has_diagnostic ? "its log has a diagnostic" : keyed.why_no_normal_form;
  if (!why.empty()) event.add_reason("its comments and layout count too, since " + why);
}

}  // namespace

void store(Runtime& runtime, const KeyedRequest& keyed, BuildResult& result, Event& event) {
  const BuildRequest& request = keyed.request;
  std::string digest = std::exchange(result.recipe.digest, {});
  if (!result.succeeded) keep_failure(runtime, keyed, result, event);
  if (keyed.inputs && !result.why_inexact.empty()) {
    explain_bypass("it cannot be cached", result.why_inexact, event);
  } else if (keyed.inputs) {
    explain_miss(runtime, keyed, result, event);
    const bool wanted = result.succeeded && keyed.stores;
    if (wanted && !inputs_are_unchanged(keyed)) {
      event.add_error("not stored: a header or the environment changed during the compile");
      return;
    }
    result.recipe.digest = std::move(digest);
    try {
      if (wanted) store_entries(runtime, keyed, result, event);
    } catch (const Bypass& reason) {
      explain_bypass("it cannot be cached", reason.what(), event);
    }
  }
  if (runtime.settings.compiler == CompilerChoice::automatic && request->targets.empty())
    runtime.back_ends.probes.request(request->devices[0]);
}

}  // namespace clkiln
