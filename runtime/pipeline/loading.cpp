#include "runtime/pipeline/loading.h"

#include "runtime/cache/key/bypass.h"
#include "runtime/cache/store/withholding.h"
#include "runtime/compiler_interface/what_arrived.h"
#include "runtime/drivers/asking.h"
#include "runtime/pipeline/machine_code.h"
#include "runtime/pipeline/twin.h"
#include "runtime/support/os/disk.h"
#include "runtime/support/os/resources.h"

namespace clkiln {
namespace {

std::optional<Entry> claim_or_wait(Runtime& runtime, const BuildRequest& request, const CacheKey& key,
                                   std::optional<Claim>& claim, Event& event) {
  const CacheFolder& folder = runtime.cache.folder();
  const bool gives_way = request.is<GuessedStep>() && request.as<GuessedStep>()->gives_way;
  const Stopwatch waiting;
  claim.emplace(folder, key, gives_way ? 0s : runtime.settings.claim_timeout);
  const bool waited = claim->waited();
  if (gives_way && (waited || runtime.spool.holds(key))) throw Bypass("another process is building it");
  folder.look_again(Part::entries, key);
  if (waited) {
    event.waited += waiting.elapsed();
    event.add_reason(fmt::format("waited for another process that was building it ({})", readable_time(event.waited)));
  }
  const bool is_known_to_be_bad = event.errors > 0 && !waited;
  if (is_known_to_be_bad || !exists(folder.path(Part::entries, key))) return std::nullopt;
  return runtime.cache.find(key, event);
}

/// An entry that came from elsewhere, or was only a guess, becomes that of the first request that uses it.
void make_own(Runtime& runtime, const KeyedRequest& keyed, Entry& entry, Event& event) {
  const bool was_guess = entry.sharing == Sharing::undecided;
  if (was_guess) entry.application = event.application;
  if (was_guess && are_of_one_run(entry.ahead_of, event.run)) event.cause = built_ahead_cause;
  if (was_guess && entry.ahead_of.empty()) entry.made_in = event.run;  // a worker has compiled it for this thread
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
      if (event.cause == built_ahead_cause) event.cause.clear();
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

/// The driver may need less room for a compile than for all that an entry holds, and none where its own cache has it.
bool driver_has_room_for(const BuildRequest& request, const std::vector<TwinPart>& parts, Event& event) {
  if (!request.row().costs.unpacks_binaries) return true;
  uint64_t size = 0;
  for (const TwinPart& part : parts) size += 2 * part.record->binary.size();  // small files take whole blocks
  const std::string& folder = request.driver().search.source_folder;
  const Disk disk = Disk::holding(folder);
  constexpr uint64_t room_for_compiles = 4 << 20;
  if (disk.bytes.free >= size + room_for_compiles && disk.files.free >= 100 + size / block_size) return true;
  event.cause = "a full disk";
  event.add_error(fmt::format("its entry is not loaded, since the disk of {} {}", folder, disk.shortage_in_words()));
  return false;
}

void explain_hit(const Entry& entry, Event& event) {
  const bool was_compiled_meanwhile = !entry.made_in.empty() && event.waited > 0s;
  const bool is_reused = was_compiled_meanwhile || are_of_one_run(entry.made_in, event.run);
  event.outcome = is_reused ? Outcome::reused : Outcome::hit;
  event.recorded_duration = std::chrono::floor<Duration>((entry.build_time + entry.launch_code_time) * slowdown());
  if (event.cause == built_ahead_cause)
    event.add_reason("it was built ahead");
  else
    event.cause.clear();
}

}  // namespace

std::optional<BuildResult> load(Runtime& runtime, const KeyedRequest& keyed, std::optional<Claim>& claim,
                                Event& event) {
  const BuildRequest& request = keyed.request;
  const Recipe& recipe = request->recipe;
  const bool has_no_compiler = keyed.back_end && keyed.back_end->compiler == nullptr;
  if (!keyed.inputs || has_no_compiler) return std::nullopt;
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
    if (!driver_has_room_for(request, parts, event)) return std::nullopt;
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
  explain_hit(*parts[0].record, event);
  return result;
}

}  // namespace clkiln
