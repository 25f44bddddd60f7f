#include "runtime/pipeline/storing.h"

#include <algorithm>

#include "runtime/cache/key/bypass.h"
#include "runtime/cache/key/normal/normal_form.h"
#include "runtime/drivers/binaries.h"
#include "runtime/pipeline/cutting_off.h"
#include "runtime/pipeline/failures.h"
#include "runtime/pipeline/launch_queue.h"
#include "runtime/pipeline/machine_code.h"
#include "runtime/pipeline/records.h"
#include "runtime/pipeline/sharing_out.h"
#include "runtime/pipeline/using.h"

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

void leave_entries_to_jobs(Runtime& runtime, const KeyedRequest& keyed, const BuildResult& result) {
  const BuildRequest& request = keyed.request;
  for (size_t i = 0; i < keyed.keys.size(); ++i) {
    const StoreTask task{recipe_to_store(keyed, i, result.processor_time), request->devices[i].name};
    write_recipe(runtime.cache.folder(), name_of_use(keyed.keys[i], keyed.owner), task.stored);
    runtime.spool.add(keyed.keys[i], task, request.driver());
  }
}

void compile_expected_launches(const Runtime& runtime, const KeyedRequest& keyed, size_t index, const Entry& entry,
                               const GuessedStep& guess) {
  const BuildRequest& request = keyed.request;
  const EntryFinisher& finisher = *request.row().finisher;
  Shelf& shelf = *keyed.shelves[index];
  Strings launches = guess.needs_generic_code ? finisher.generic_launches(entry.binary) : Strings();
  launches.insert(launches.end(), guess.launch_shapes.begin(), guess.launch_shapes.end());
  std::erase_if(launches, [&](const std::string& launch) { return shelf.note_use(finisher.piece_for(launch)); });
  const LeanProgram program{runtime.cl, request->context, request->devices[index].id, entry.binary,
                            request->recipe.options_pointer()};
  compile_onto_shelf(finisher, program, launches, shelf);
}

/// What an application's binary has of those comes from the driver's own cache, and so may be of others' launches.
void move_pieces_to_shelf(const Runtime& runtime, const KeyedRequest& keyed, size_t index, Entry& entry) {
  const BuildRequest& request = keyed.request;
  Shelf& shelf = *keyed.shelves[index];
  shelf.open(entry);
  if (!entry.machine_code.empty() && !shelf.note_use(machine_code_piece))
    shelf.add(machine_code_piece, std::exchange(entry.machine_code, {}), 0s);
  DriverFiles pieces = request.row().finisher->take_pieces_out(runtime.cl, request->devices[index].id, entry.binary);
  if (request.is<ApplicationStep>()) return;
  for (DriverFile& piece : pieces) shelf.add(piece.name, std::move(piece.bytes), 0s);
  if (const auto* guess = request.as<GuessedStep>(); guess != nullptr && is_lean(entry.binary))
    compile_expected_launches(runtime, keyed, index, entry, *guess);
  // No later chance comes to take the files that the driver is still writing.
  if (keyed.files) wait_for_files(shelf, 200ms);
}

/// Returns whether it is new.
bool store_entry(Runtime& runtime, const KeyedRequest& keyed, size_t index, const Entry& entry, Event& event) {
  // An application may be waiting for a guess, and needs its pieces at once.
  if (keyed.request.is<GuessedStep>()) keyed.shelves[index]->settle(std::nullopt);
  const uint64_t errors = event.errors;
  const bool is_new = runtime.cache.store(entry, event);
  if (event.errors > errors) return false;
  seek_machine_code(runtime, keyed, index, entry, event);
  upload(runtime, record_use(runtime, keyed, index, entry).use, {.awaits_more = launches_add_pieces(keyed)}, event);
  return is_new;
}

void store_entries(Runtime& runtime, const KeyedRequest& keyed, BuildResult& result, const CacheKey& earlier,
                   Event& event) {
  const BuildRequest& request = keyed.request;
  const bool awaits_launches = request.is<ApplicationStep>() && request->recipe.makes_executable() &&
                               request.row().finisher->lack() == EntryFinisher::Lack::launch_code;
  result.has_given_lean_binary = awaits_launches;
  std::vector<Entry> entries = entries_of(runtime, keyed, result, event);
  if (awaits_launches && std::ranges::any_of(entries, &std::string::empty, &Entry::binary)) {
    leave_entries_to_jobs(runtime, keyed, result);
    return;
  }
  Strings normal_keys;
  const size_t missed = keyed.index_of(event.key);
  const Record before = meet_earlier_build(runtime, keyed, missed, entries[missed], earlier, event);
  for (size_t i = 0; i < entries.size(); ++i) {
    normal_keys.push_back(entries[i].normal_key);
    move_pieces_to_shelf(runtime, keyed, i, entries[i]);
    if (awaits_launches) result.new_entries.push_back(std::make_shared<const Entry>(entries[i]));
  }
  result.recipe.normal_key = normal_key_for_links(normal_keys);
  bool is_any_new = false;
  for (size_t i = 0; i < entries.size(); ++i) {
    if (store_entry(runtime, keyed, i, entries[i], event)) is_any_new = true;
    follow_launches(runtime, keyed, i, entries[i]);
  }
  if (before) offer_known_launches(runtime, keyed, missed, entries[missed], *before);
  if (request.guessed_run().empty() || event.errors > 0 || !is_any_new) return;
  event.cause = built_ahead_cause;
  event.reason = built_ahead_cause;
}

/// Returns the key of the program's build before this one, if there was any.
CacheKey explain_miss(Runtime& runtime, const KeyedRequest& keyed, const BuildResult& result, Event& event) {
  const BuildRequest& request = keyed.request;
  if (request.is<GuessedStep>()) return {};
  const Device& missed = request->devices[keyed.index_of(event.key)];
  CacheKey earlier = runtime.cache.explain_miss(keyed.inputs->on(missed), result.succeeded && keyed.stores,
                                                runtime.spool.holds(event.key), keyed.policy.uses_remote, event);
  const bool may_be_harmless = matches_any({"the source changed", "a header changed"}, event.cause);
  if (!may_be_harmless || !result.succeeded || request->recipe.language != Language::opencl_c) return earlier;
  const bool has_diagnostic = log_may_show_positions(request->recipe, result.logs.at(0));
  const std::string why = has_diagnostic ? "its log has a diagnostic" : keyed.why_no_normal_form;
  if (!why.empty()) event.add_reason("its comments and layout count too, since " + why);
  return earlier;
}

}  // namespace

void note_miss_of_worker(Runtime& runtime, const KeyedRequest& keyed, const BuildResult& result, Event& event) {
  const size_t missed = keyed.index_of(event.key);
  const Entry& entry = *result.records.at(missed);
  const CacheKey earlier = explain_miss(runtime, keyed, result, event);
  if (const Record before = meet_earlier_build(runtime, keyed, missed, entry, earlier, event))
    offer_known_launches(runtime, keyed, missed, entry, *before);
}

void store(Runtime& runtime, const KeyedRequest& keyed, BuildResult& result, Event& event) {
  const BuildRequest& request = keyed.request;
  std::string digest = std::exchange(result.recipe.digest, {});
  if (!result.succeeded) keep_failure(runtime, keyed, result, event);
  if (keyed.inputs && !result.why_inexact.empty()) {
    explain_bypass("it cannot be cached", result.why_inexact, event);
  } else if (keyed.inputs) {
    const CacheKey earlier = explain_miss(runtime, keyed, result, event);
    const bool wanted = result.succeeded && keyed.stores;
    if (wanted && !inputs_are_unchanged(keyed)) {
      event.add_error("not stored: a header or the environment changed during the compile");
      return;
    }
    result.recipe.digest = std::move(digest);
    try {
      if (wanted) store_entries(runtime, keyed, result, earlier, event);
    } catch (const Bypass& reason) {
      explain_bypass("it cannot be cached", reason.what(), event);
    }
  }
  // Where machine code is lacking, the job for that decides when a probe is worth its time.
  const bool lacks_machine_code = request.row().finisher->lack() == EntryFinisher::Lack::machine_code;
  if (runtime.settings.compiler == CompilerChoice::automatic && request->targets.empty() && !lacks_machine_code)
    runtime.back_ends.probes.request(request->devices[0]);
}

}  // namespace clkiln
