#include "runtime/pipeline/explaining.h"

#include <algorithm>

#include "runtime/cache/journal/history.h"
#include "runtime/cache/key/normal/normal_form.h"

namespace clkiln {
namespace {

/// An edit replaces a program, and seldom takes its last kernel away.
bool is_another_program(Runtime& runtime, const KeyedRequest& keyed, const EarlierBuild& build, const Event& event) {
  if (build.key_inputs.digest(Fact::About::source) == keyed.inputs->digest(Fact::About::source)) return false;
  return runtime.trail.holds(build.key) ||
         (build.label != event.label && !keyed.request->recipe.has_in_source(last_kernel_in(build.label)));
}

/// A remote and some bundles come without.
bool has_source_of(const Settings& settings, const CacheKey& key) {
  return std::ranges::any_of(settings.cache_roots(), [&](const std::string& root) {
    const CacheFolder cache(root);
    const Strings uses = names_of_uses(cache, key);
    return !uses.empty() && exists(cache.path(Part::recipes, uses[0]));
  });
}

Explanation explanation_of(Runtime& runtime, const KeyedRequest& keyed, const KeyInputs& inputs,
                           const std::vector<EarlierBuild>& earlier, bool has_succeeded) {
  const CacheKey key = inputs.digest();
  std::optional<Explanation> found = explain_difference(inputs, earlier);
  if (!found && runtime.spool.holds(key))
    return {Cause::not_stored_yet, "the worker has not stored the last build yet (see clkiln flush)"};
  if (!found) return {Cause::entry_is_gone, "its entry was evicted, cleared or never stored"};
  if (found->earlier.empty()) return *found;
  // It may have failed in the same way on the machine that this cache has come from.
  if (!has_succeeded) found = {Cause::first_build, "no build of this source is on record", {}, found->earlier};
  if (keyed.stores && is_key(found->earlier) && has_source_of(runtime.settings, found->earlier))
    found->reason += fmt::format("; see clkiln diff {:.16} {:.16}", found->earlier, key);
  return *found;
}

void say_why_layout_counts(const KeyedRequest& keyed, const BuildResult& result, Event& event) {
  const Recipe& recipe = keyed.request->recipe;
  if (!result.succeeded || recipe.language != Language::opencl_c) return;
  event.has_costly_warning = log_may_show_positions(recipe, result.logs.at(0));
  const std::string why = event.has_costly_warning ? "its log has a diagnostic" : keyed.why_no_normal_form;
  if (!why.empty()) event.add_reason("its comments and layout count too, since " + why);
}

}  // namespace

CacheKey explain_miss(Runtime& runtime, const KeyedRequest& keyed, size_t missed, const BuildResult& result,
                      Event& event) {
  if (keyed.request.is<GuessedStep>()) return {};
  const KeyInputs inputs = keyed.inputs->on(keyed.request->devices[missed]);
  CacheKey latest;
  if (event.cause.empty()) {
    std::vector<EarlierBuild> earlier = runtime.cache.earlier_builds(inputs, keyed.policy.uses_remote, event);
    if (!earlier.empty()) latest = earlier.back().key;  // another program may have the same kernels
    std::erase_if(earlier, [&](const EarlierBuild& build) { return is_another_program(runtime, keyed, build, event); });
    if (!earlier.empty()) latest = earlier.back().key;
    const Explanation explanation = explanation_of(runtime, keyed, inputs, earlier, result.succeeded);
    event.set_cause(explanation.cause);
    event.add_reason(explanation.reason);
    event.further_changes = explanation.further_changes;
  }
  if (event.has_cause(Cause::source_changed) || event.has_cause(Cause::header_changed))
    say_why_layout_counts(keyed, result, event);
  if (result.succeeded && keyed.stores) remember_builds(runtime.cache.folder(), {PastBuild::of(event, inputs)});
  return latest;
}

}  // namespace clkiln
