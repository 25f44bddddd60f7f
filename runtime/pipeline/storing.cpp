#include "runtime/pipeline/storing.h"

#include <algorithm>

#include "runtime/cache/key/bypass.h"
#include "runtime/cache/store/kept_headers.h"
#include "runtime/cache/store/withholding.h"
#include "runtime/drivers/asking.h"
#include "runtime/jobs/job_environment.h"
#include "runtime/pipeline/failures.h"
#include "runtime/pipeline/machine_code.h"
#include "runtime/pipeline/records.h"
#include "runtime/support/os/system.h"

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

/// For each device, the very object that went into a link as input number `part`.
Strings objects_of(const Dispatch& cl, const BuildRequest& request, size_t part) {
  const Recipe& input = request->recipe.inputs[part];
  if (input.step == Step::load) return input.sources.all();
  const LinkInput& linked = request->inputs[part];
  return binaries_of(cl, linked.really_compiled ? linked.really_compiled() : linked.code, ids_of(request->devices));
}

void spool_drafts(Runtime& runtime, const BuildRequest& request, const std::vector<Entry>& drafts) {
  std::vector<Strings> objects(drafts.size());
  for (size_t part = 0; part < request->inputs.size(); ++part) {
    Strings binaries = objects_of(runtime.cl, request, part);
    for (size_t i = 0; i < drafts.size(); ++i) objects[i].push_back(std::move(binaries[i]));
  }
  keep_headers(runtime.cache.folder(), request->recipe);
  for (size_t i = 0; i < drafts.size(); ++i)
    runtime.spool.add(drafts[i].key, StoreTask{drafts[i], request->recipe, std::move(objects[i])}, request.driver());
}

void store_draft(Runtime& runtime, const KeyedRequest& keyed, Entry entry, Event& event) {
  if (keyed.keys.at(0) != entry.key) {
    event.add_reason("not stored: its key has changed since the build");
    return;
  }
  const std::optional<Entry> stored = runtime.cache.find(entry.key, event);
  if (stored && stored->makes_needless(entry)) {
    runtime.spool.add_upload(entry.key);
    return;
  }
  set_binary(entry, std::move(entry.binary), keyed.request->recipe);
  runtime.store(entry, *keyed.request.as<DraftStep>()->recipe, event);
}

bool leaves_binary_to_job(const BuildRequest& request) {
  if (!request.row().costs.costly_binary || !request->recipe.makes_executable() || !request.is<ApplicationStep>())
    return false;
  // A worker gets the value of an unnamed variable only by inheriting it, and so not one that has changed since.
  return with_values_from(environment(), storable(environment_of(request.driver()))).has_value();
}

void store_entries(Runtime& runtime, const KeyedRequest& keyed, const BuildResult& result, Event& event) {
  const BuildRequest& request = keyed.request;
  for (Entry& entry : entries_of(runtime.cl, keyed, result, event, WithBinary::yes)) {
    take_own_machine_code(request, entry);
    runtime.store(entry, request->recipe, event);
    spool_machine_code(runtime, request, entry, event);
  }
  if (request.guessed_run().empty() || event.errors > 0) return;
  event.cause = built_ahead_cause;
  event.reason = built_ahead_cause;
}

void store_now_or_later(Runtime& runtime, const KeyedRequest& keyed, BuildResult& result, Event& event) {
  if (keyed.request.is<DraftStep>()) {
    store_draft(runtime, keyed, *result.records.at(0), event);
  } else if (leaves_binary_to_job(keyed.request)) {
    result.drafts = entries_of(runtime.cl, keyed, result, event, WithBinary::no);
    spool_drafts(runtime, keyed.request, result.drafts);
  } else {
    store_entries(runtime, keyed, result, event);
  }
}

void explain_miss(Runtime& runtime, const KeyedRequest& keyed, const BuildResult& result, Event& event) {
  const BuildRequest& request = keyed.request;
  if (request.is<DraftStep>() || !request.guessed_run().empty()) return;
  const Device& missed = request->devices[std::ranges::find(keyed.keys, event.key) - keyed.keys.begin()];
  runtime.cache.explain_miss(keyed.inputs->on(missed), result.succeeded, runtime.spool.holds(event.key), event);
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
    const bool wanted = result.succeeded && runtime.cache.stores();
    if (wanted && !inputs_are_unchanged(keyed)) {
      event.add_reason("not stored: a header or the environment changed during the compile");
      return;
    }
    result.recipe.digest = std::move(digest);
    try {
      if (wanted) store_now_or_later(runtime, keyed, result, event);
    } catch (const Bypass& reason) {
      explain_bypass("it cannot be cached", reason.what(), event);
    }
  }
  if (runtime.settings.compiler == CompilerChoice::automatic && request->targets.empty())
    runtime.back_ends.probes.request(request->devices[0]);
}

}  // namespace clkiln
