#include "runtime/build/loading.h"

#include "runtime/build/storing.h"
#include "runtime/build/twin.h"
#include "runtime/drivers/asking.h"

namespace clkiln {
namespace {

Record look_up(Runtime& runtime, const BuildRequest& request, const CacheKey& key, std::optional<Claim>& claim,
               Event& event) {
  BuildCache& cache = runtime.cache;
  std::optional<Entry> entry = cache.find(key, event);
  // Where a binary costs more than a build, nobody waits for one.
  if (!entry && !claim && !request.row().costly_binary && cache.stores()) {
    if (claim.emplace(cache.folder(), key, runtime.settings.claim_timeout).waited())
      event.add_reason("waited for another process that was building it");
    cache.folder().look_again(Part::entries, key);
    if ((event.errors == 0 || claim->waited()) && exists(cache.folder().path(Part::entries, key)))
      entry = cache.find(key, event);
  }
  if (!entry) entry = cache.fetch(key, request->recipe, event);
  return entry ? std::make_shared<Entry>(std::move(*entry)) : nullptr;
}

/// An entry that was made without its device holds no answers about kernels. Where that is done, a loaded binary gives
/// the same ones as a built source.
Record with_all_answers(const Dispatch& cl, const BuildRequest& request, cl_program twin, const TwinPart& part) {
  if (twin == nullptr || !part.record->answers.info.empty()) return part.record;
  auto entry = std::make_shared<Entry>(*part.record);
  entry->answers = record_answers(cl, twin, part.device, part.executable, care_for(request.row(), request->recipe));
  for (const Answer& answer : part.record->answers.build) set_answer(entry->answers.build, answer.name, answer);
  return entry;
}

void discard_all(Runtime& runtime, const KeyedRequest& keyed) {
  for (const CacheKey& key : keyed.keys) runtime.cache.discard(key);
}

}  // namespace

std::optional<BuildResult> load(Runtime& runtime, const KeyedRequest& keyed, std::optional<Claim>& claim,
                                Event& event) {
  const BuildRequest& request = keyed.request;
  const Recipe& recipe = request->recipe;
  if (!keyed.inputs || request->draft || (keyed.back_end && keyed.back_end->compiler == nullptr)) return std::nullopt;
  if (runtime.settings.mode == Mode::refresh) {
    event.reason = event.cause = "mode is refresh";
    discard_all(runtime, keyed);
    return std::nullopt;
  }
  std::vector<TwinPart> parts;
  for (size_t i = 0; i < keyed.keys.size(); ++i) {
    const bool same = i > 0 && keyed.keys[i] == keyed.keys[i - 1];
    const Record record = same ? parts.back().record : look_up(runtime, request, keyed.keys[i], claim, event);
    if (!record) return event.key = keyed.keys[i], std::nullopt;
    parts.push_back({request->devices[i].id, record, recipe.options_pointer(), recipe.makes_executable()});
  }
  BuildResult result{.recipe = recipe,
                     .devices = request->devices,
                     .succeeded = true,
                     .loaded = true,
                     .callback = CallbackState(request->notify)};
  if (request->context != nullptr && !(result.made = load_twin(runtime.cl, request.row(), request->context, parts))) {
    event.cause = "a damaged entry";
    event.add_error("the driver refused the stored binary");
    discard_all(runtime, keyed);
    return std::nullopt;
  }
  const auto remark = request.row().hooks.remark;
  for (const TwinPart& part : parts) {
    const Entry& entry = *result.records.emplace_back(with_all_answers(runtime.cl, request, result.made.get(), part));
    result.logs.push_back(relocated_log(entry.answers.log(), joined_options(entry.options, entry.input_options),
                                        joined_options(recipe.options, recipe.input_options())));
    seek_machine_code(runtime, request, entry, event);
    if (const std::string note = remark != nullptr ? remark(entry.binary) : ""; !note.empty()) event.add_reason(note);
  }
  event.outcome = Outcome::hit;
  event.cause.clear();
  event.recorded_duration = parts[0].record->build_time;
  return result;
}

}  // namespace clkiln
