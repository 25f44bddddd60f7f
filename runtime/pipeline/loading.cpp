#include "runtime/pipeline/loading.h"

#include "runtime/compiler_interface/what_arrived.h"
#include "runtime/drivers/asking.h"
#include "runtime/pipeline/looking_up.h"
#include "runtime/pipeline/machine_code.h"
#include "runtime/pipeline/records.h"
#include "runtime/pipeline/twin.h"
#include "runtime/support/os/disk.h"
#include "runtime/support/os/resources.h"

namespace clkiln {
namespace {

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
  if (keyed.policy.mode == Mode::refresh) {
    event.cause = "mode is refresh";
    event.reason = event.cause;
    for (const CacheKey& key : keyed.keys) runtime.cache.discard(key);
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
    for (const TwinPart& part : parts) offer_own_files(keyed, part.record);
    result.made = load_twin(runtime.cl, request.row(), request->context, parts);
    if (!result.made) {
      event.cause = "a damaged entry";
      event.add_error("the driver refused the stored binary");
      for (const TwinPart& part : parts) runtime.cache.discard(part.record->key);
      return std::nullopt;
    }
    if (!recipe.layers_below.empty() && !driver_has_loaded_as_given(request, result.made.get(), *parts[0].record))
      return std::nullopt;
  }
  Strings normal_keys;
  for (const TwinPart& part : parts) {
    normal_keys.push_back(part.record->normal_key);
    result.records.push_back(with_all_answers(runtime.cl, request, result.made.get(), part));
    const Entry& entry = *result.records.back();
    result.logs.push_back(relocated_log(entry.answers.log(), joined_options(entry.options, entry.input_options),
                                        joined_options(recipe.options, recipe.input_options())));
    if (keyed.stores) seek_machine_code(runtime, request, entry, event);
    if (const std::string note = request.row().binaries->remark(entry.binary); !note.empty()) event.add_reason(note);
  }
  runtime.back_ends.driver().note_hit(request, result.made.get());
  result.recipe.normal_key = normal_key_for_links(normal_keys);
  event.key = parts[0].record->key;
  explain_hit(*parts[0].record, event);
  return result;
}

}  // namespace clkiln
