#include "runtime/pipeline/loading.h"

#include "runtime/compiler_interface/what_arrived.h"
#include "runtime/drivers/asking.h"
#include "runtime/pipeline/late_code.h"
#include "runtime/pipeline/looking_up.h"
#include "runtime/pipeline/records.h"
#include "runtime/pipeline/twin.h"
#include "runtime/pipeline/using.h"
#include "runtime/support/os/disk.h"
#include "runtime/support/os/resources.h"

namespace clkiln {
namespace {

/// Null on a miss.
Record record_for(Runtime& runtime, const KeyedRequest& keyed, size_t index, Search& search, Event& event) {
  std::optional<Entry> entry = look_up(runtime, keyed, index, search, event);
  if (!entry) return nullptr;
  const auto record = std::make_shared<Entry>(std::move(*entry));
  keyed.shelves[index]->open(*record);
  keyed.shelves[index]->take_from(record);
  keyed.late_code->put_in(keyed, index, *record);
  return record;
}

/// Empty unless all devices hit.
std::vector<TwinPart> look_up_all(Runtime& runtime, const KeyedRequest& keyed, Search& search, Event& event) {
  const Recipe& recipe = keyed.request->recipe;
  std::vector<TwinPart> parts;
  for (size_t i = 0; i < keyed.keys.size(); ++i) {
    const bool same = i > 0 && keyed.keys[i] == keyed.keys[i - 1];
    const Record record = same ? parts.back().record : record_for(runtime, keyed, i, search, event);
    if (!record) {
      search.missed = i;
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
  Care care = care_for(request.row().hazards, request->recipe);
  care.make_kernels = false;  // each kernel of the twin answers for itself
  entry->answers = record_answers(cl, twin, part.device, part.executable, care);
  for (const Answer& answer : part.record->answers.build) set_answer(entry->answers.build, answer.name, answer);
  return entry;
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
  event.set_cause(Cause::full_disk);
  event.add_error(fmt::format("its entry is not loaded, since the disk of {} {}", folder, disk.shortage_in_words()));
  return false;
}

/// A hit is one even where its use cannot be written.
RecordedUse record_use_of_hit(Runtime& runtime, const KeyedRequest& keyed, size_t index, const Entry& entry,
                              Event& event) {
  try {
    RecordedUse recorded = record_use(runtime, keyed, index, entry);
    if (entry.is_guess && recorded.is_first)
      upload(runtime, recorded.use, {.awaits_more = launches_add_pieces(keyed)}, event);
    return recorded;
  } catch (const Error&) {
    return {};  // the cache is full or takes no writes
  }
}

/// What its pieces have cost. Before the application has used any, those of another stand for them.
Duration time_of_pieces(const Settings& settings, const Entry& entry, const RecordedUse& recorded) {
  Duration time{};
  for (const Piece& piece : entry.pieces) time += piece.time;
  if (recorded.use) time = std::max(time, recorded.use->time_of_pieces());
  if (recorded.use && !recorded.is_first) return time;
  const CacheKey own_name = recorded.use ? recorded.use->name : "";
  return std::max(time, any_use_of(settings.cache_roots(), entry.key, own_name).value_or(Use()).time_of_pieces());
}

Record with_binary(const Entry& entry, std::string binary) {
  auto copy = std::make_shared<Entry>(entry);
  copy->binary = std::move(binary);
  return copy;
}

void explain_hit(Runtime& runtime, const Search& search, const Entry& entry, const RecordedUse& recorded,
                 BuildResult& result, Event& event) {
  const bool was_compiled_meanwhile = !entry.made_in.empty() && search.has_waited;
  const bool is_reused = was_compiled_meanwhile || are_of_one_run(entry.made_in, event.run);
  const Duration time = entry.build_time + time_of_pieces(runtime.settings, entry, recorded);
  result.key = entry.key;
  result.is_built_ahead = recorded.is_first && are_of_one_run(entry.ahead_of, event.run);
  event.outcome = is_reused ? Outcome::reused : Outcome::hit;
  event.key = entry.key;
  event.recorded_duration = std::chrono::floor<Duration>(time * slowdown());
  event.cause.clear();
  if (!result.is_built_ahead) return;
  event.set_cause(Cause::built_ahead);
  event.add_reason("it was built ahead");
}

/// Null if the step must be compiled after all.
OwnedProgram twin_of(Runtime& runtime, const BuildRequest& request, const std::vector<TwinPart>& parts, Event& event) {
  if (!driver_has_room_for(request, parts, event)) return {};
  OwnedProgram twin = load_twin(runtime.cl, request.row(), request->context, parts);
  if (!twin) {
    event.set_cause(Cause::damaged_entry);
    event.add_error("the driver refused the stored binary");
    for (const TwinPart& part : parts) runtime.cache.discard(part.record->key);
    return {};
  }
  if (!request->recipe.layers_below.empty() && !driver_has_loaded_as_given(request, twin.get())) return {};
  return twin;
}

void take_entries(Runtime& runtime, const KeyedRequest& keyed, const Search& search, const std::vector<TwinPart>& parts,
                  BuildResult& result, Event& event) {
  const BuildRequest& request = keyed.request;
  Strings normal_keys;
  for (size_t i = 0; i < parts.size(); ++i) {
    const Record record = with_all_answers(runtime.cl, request, result.made.get(), parts[i]);
    const RecordedUse recorded = record_use_of_hit(runtime, keyed, i, *record, event);
    const std::shared_ptr<LazyBinary> full = follow_entry(runtime, keyed, i, record, true, event);
    result.full_binaries.push_back(full);
    result.records.push_back(full && request.needs_full_binary() ? with_binary(*record, full->bytes()) : record);
    result.logs.push_back(record->answers.log());
    normal_keys.push_back(record->normal_key);
    if (const std::string note = request.row().binaries->remark(record->binary); !note.empty()) event.add_reason(note);
    if (i == 0) explain_hit(runtime, search, *record, recorded, result, event);
  }
  result.recipe.normal_key = normal_key_for_links(normal_keys);
}

}  // namespace

std::optional<BuildResult> load(Runtime& runtime, const KeyedRequest& keyed, Search& search, Event& event) {
  const BuildRequest& request = keyed.request;
  const bool has_no_compiler = keyed.back_end && keyed.back_end->compiler == nullptr;
  if (!keyed.inputs || has_no_compiler) return std::nullopt;
  if (keyed.policy.mode == Mode::refresh) {
    event.set_cause(Cause::refresh);
    event.reason = event.cause;
    for (const CacheKey& key : keyed.keys) runtime.cache.discard(key);
    return std::nullopt;
  }
  const std::vector<TwinPart> parts = look_up_all(runtime, keyed, search, event);
  if (parts.empty()) return std::nullopt;

  BuildResult result{.recipe = request->recipe,
                     .devices = request->devices,
                     .succeeded = true,
                     .loaded = true,
                     .callback = CallbackState(request.call().has_callback)};
  if (request->context != nullptr && request.guessed_run().empty()) {
    result.made = twin_of(runtime, request, parts, event);
    if (!result.made) return std::nullopt;
  }
  take_entries(runtime, keyed, search, parts, result, event);
  runtime.back_ends.driver().note_hit(request, result.made.get());
  return result;
}

}  // namespace clkiln
