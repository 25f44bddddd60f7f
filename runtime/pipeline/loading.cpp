#include "runtime/pipeline/loading.h"

#include <thread>

#include "runtime/cache/key/bypass.h"
#include "runtime/cache/store/withholding.h"
#include "runtime/compiler_interface/what_arrived.h"
#include "runtime/drivers/asking.h"
#include "runtime/pipeline/machine_code.h"
#include "runtime/pipeline/twin.h"

namespace clkiln {
namespace {

/// Where a binary costs more than a build, a job stores the entry just after its builder has let go of the claim.
void wait_for_store_job(Runtime& runtime, const CacheKey& key, Duration patience) {
  const CacheFolder& folder = runtime.cache.folder();
  const Stopwatch waited;
  while (waited.elapsed() < patience && !exists(folder.path(Part::entries, key)) && runtime.spool.holds(key)) {
    std::this_thread::sleep_for(5ms);
    folder.look_again(Part::entries, key);
  }
}

std::optional<Entry> claim_or_wait(Runtime& runtime, const BuildRequest& request, const CacheKey& key,
                                   std::optional<Claim>& claim, Event& event) {
  const CacheFolder& folder = runtime.cache.folder();
  const bool gives_way = request.is<GuessedStep>() && request.as<GuessedStep>()->gives_way;
  claim.emplace(folder, key, gives_way ? 0s : runtime.settings.claim_timeout);
  const bool waited = claim->waited();
  if (gives_way && (waited || runtime.spool.holds(key))) throw Bypass("another process is building it");
  folder.look_again(Part::entries, key);
  if (waited && request.row().costs.costly_binary) wait_for_store_job(runtime, key, 1500ms + event.stopwatch.elapsed());
  if (waited) event.add_reason("waited for another process that was building it");
  const bool is_known_to_be_bad = event.errors > 0 && !waited;
  if (is_known_to_be_bad || !exists(folder.path(Part::entries, key))) return std::nullopt;
  return runtime.cache.find(key, event);
}

/// An entry that came from elsewhere, or was only a guess, becomes that of the first request that uses it.
void make_own(Runtime& runtime, const KeyedRequest& keyed, Entry& entry, Event& event) {
  const bool was_guess = entry.sharing == Sharing::undecided;
  if (was_guess) entry.application = event.application;
  if (entry.sharing != Sharing::refused) entry.sharing = keyed.sharing;
  if (!runtime.cache.stores()) return;
  if (was_guess)
    runtime.store(entry, keyed.request->recipe, event);
  else
    runtime.cache.store(entry, keyed.request->recipe, event);
}

Record look_up(Runtime& runtime, const KeyedRequest& keyed, size_t index, std::optional<Claim>& claim, Event& event) {
  const BuildRequest& request = keyed.request;
  const CacheKey& key = keyed.keys[index];
  BuildCache& cache = runtime.cache;
  const CacheKey first_key = request.is<ApplicationStep>() ? runtime.trail.first_key_or(key) : "";
  std::optional<Entry> entry = cache.find(key, event);
  if (!entry && !claim && cache.stores()) entry = claim_or_wait(runtime, request, key, claim, event);
  const bool is_fetched = !entry;
  if (is_fetched) entry = cache.fetch(key, first_key, event);
  if (!entry) return nullptr;
  const bool is_withheld = !entry->withheld.empty();
  if (is_withheld) restore_withheld(*entry, keyed.inputs->on(request->devices[index]));
  const bool lacks_owner = is_withheld || entry->sharing == Sharing::undecided;
  if (is_fetched || (lacks_owner && keyed.sharing != Sharing::undecided)) make_own(runtime, keyed, *entry, event);
  return std::make_shared<Entry>(std::move(*entry));
}

/// Empty unless all devices hit. The event then has the key of the first that missed.
std::vector<TwinPart> look_up_all(Runtime& runtime, const KeyedRequest& keyed, std::optional<Claim>& claim,
                                  Event& event) {
  const Recipe& recipe = keyed.request->recipe;
  std::vector<TwinPart> parts;
  for (size_t i = 0; i < keyed.keys.size(); ++i) {
    const bool same = i > 0 && keyed.keys[i] == keyed.keys[i - 1];
    const Record record = same ? parts.back().record : look_up(runtime, keyed, i, claim, event);
    if (!record) {
      event.key = keyed.keys[i];
      return {};
    }
    parts.push_back({keyed.request->devices[i].id, record, recipe.options_pointer(), recipe.makes_executable()});
  }
  return parts;
}

/// An entry that was made without its device holds no answers about kernels. Where that is done, a loaded binary gives
/// the same ones as a built source.
Record with_all_answers(const Dispatch& cl, const BuildRequest& request, cl_program twin, const TwinPart& part) {
  if (twin == nullptr || !part.record->answers.info.empty()) return part.record;
  auto entry = std::make_shared<Entry>(*part.record);
  entry->answers =
      record_answers(cl, twin, part.device, part.executable, care_for(request.row().hazards, request->recipe));
  for (const Answer& answer : part.record->answers.build) set_answer(entry->answers.build, answer.name, answer);
  return entry;
}

void discard_all(Runtime& runtime, const KeyedRequest& keyed) {
  for (const CacheKey& key : keyed.keys) runtime.cache.discard(key);
}

void explain_hit(const BuildRequest& request, const Entry& entry, Event& event) {
  event.outcome = Outcome::hit;
  event.recorded_duration = entry.build_time;
  const bool was_built_ahead = request.guessed_run().empty() && !event.run.empty() && entry.ahead_of == event.run;
  event.cause = was_built_ahead ? built_ahead_cause : "";
  if (was_built_ahead) event.add_reason("it was built ahead");
}

}  // namespace

std::optional<BuildResult> load(Runtime& runtime, const KeyedRequest& keyed, std::optional<Claim>& claim,
                                Event& event) {
  const BuildRequest& request = keyed.request;
  const Recipe& recipe = request->recipe;
  const bool has_no_compiler = keyed.back_end && keyed.back_end->compiler == nullptr;
  if (!keyed.inputs || request.is<DraftStep>() || has_no_compiler) return std::nullopt;
  if (runtime.settings.mode == Mode::refresh) {
    event.cause = "mode is refresh";
    event.reason = event.cause;
    discard_all(runtime, keyed);
    return std::nullopt;
  }
  const std::vector<TwinPart> parts = look_up_all(runtime, keyed, claim, event);
  if (parts.empty()) return std::nullopt;
  BuildResult result{.recipe = recipe,
                     .devices = request->devices,
                     .succeeded = true,
                     .loaded = true,
                     .callback = CallbackState(request.call().has_callback)};
  if (request->context != nullptr && request.guessed_run().empty()) {
    result.made = load_twin(runtime.cl, request.row(), request->context, parts);
    if (!result.made) {
      event.cause = "a damaged entry";
      event.add_error("the driver refused the stored binary");
      discard_all(runtime, keyed);
      return std::nullopt;
    }
    if (!recipe.layers_below.empty() && !driver_has_loaded_as_given(request, result.made.get(), *parts[0].record))
      return std::nullopt;
  }
  for (const TwinPart& part : parts) {
    result.records.push_back(with_all_answers(runtime.cl, request, result.made.get(), part));
    const Entry& entry = *result.records.back();
    result.logs.push_back(relocated_log(entry.answers.log(), joined_options(entry.options, entry.input_options),
                                        joined_options(recipe.options, recipe.input_options())));
    seek_machine_code(runtime, request, entry, event);
    if (const std::string note = request.row().binaries->remark(entry.binary); !note.empty()) event.add_reason(note);
  }
  runtime.back_ends.driver().note_hit(request, result.made.get());
  explain_hit(request, *parts[0].record, event);
  return result;
}

}  // namespace clkiln
