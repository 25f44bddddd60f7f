#include "runtime/pipeline/using.h"
#include "runtime/pipeline/late_code.h"

namespace clkiln {
namespace {

/// What an application has once kept here stays here, for as long as it builds the same.
Sharing sharing_of_use(const Runtime& runtime, const KeyedRequest& keyed, const Entry& entry, bool was_refused) {
  // Its upload would follow the settings of the whole process.
  const bool would_show_source =
      entry.holds_source && !keyed.policy.share_sources && runtime.settings.remote.share_sources;
  return was_refused || would_show_source ? Sharing::refused : keyed.sharing;
}

}  // namespace

StoredRecipe recipe_to_store(const KeyedRequest& keyed, size_t index, Duration build_time) {
  const KeyInputs key_inputs = keyed.inputs->on(keyed.request->devices[index]);
  return {keyed.request->recipe, key_inputs, keyed.owner, now(), keyed.sharing, build_time};
}

RecordedUse record_use(Runtime& runtime, const KeyedRequest& keyed, size_t index, const Entry& entry) {
  if (!keyed.stores) return {};
  // A guess comes from a plan, which anybody may have written, and can name any file as a header.
  if (keyed.request.is<GuessedStep>()) {
    keyed.shelves[index]->settle(std::nullopt);
    return {};
  }
  const CacheFolder& cache = runtime.cache.folder();
  const Recipe& recipe = keyed.request->recipe;
  Use use{.entry = entry.key,
          .key = keyed.keys[index],
          .owner = keyed.owner,
          .options = joined_options(recipe.options, recipe.input_options()),
          .name = name_of_use(entry.key, keyed.owner)};
  std::optional<Use> earlier = keyed.policy.mode == Mode::refresh ? std::nullopt : read_use(cache, use.name);
  const bool is_same_build = earlier && earlier->key == use.key;
  use.sharing = sharing_of_use(runtime, keyed, entry, is_same_build && earlier->sharing == Sharing::refused);
  if (earlier) use.pieces = std::move(earlier->pieces);

  const bool is_up_to_date = is_same_build && earlier->sharing == use.sharing &&
                             touch(cache.path(Part::uses, use.name)) && touch(cache.path(Part::recipes, use.name));
  if (!is_up_to_date) {
    StoredRecipe stored = recipe_to_store(keyed, index, entry.build_time);
    stored.sharing = use.sharing;
    write_use(cache, use);
    write_recipe(cache, use.name, stored);
  }
  keyed.shelves[index]->settle(use, entry.is_guess);
  return {std::move(use), !earlier};
}

void upload(const Runtime& runtime, const std::optional<Use>& use, const UploadTask& task, Event& event) {
  try {
    if (use && use->sharing == Sharing::allowed) runtime.spool.add_upload(use->name, task);
  } catch (const Error& error) {
    event.add_error(fmt::format("it will not be uploaded now: {}", error.what()));
  }
}

bool launches_add_pieces(const KeyedRequest& keyed) {
  const BuildRequest& request = keyed.request;
  return keyed.late_code->comes_with_launches() && request.is<ApplicationStep>() && request->recipe.makes_executable();
}

std::shared_ptr<LazyBinary> follow_entry(Runtime& runtime, const KeyedRequest& keyed, size_t index, const Record& entry,
                                         bool is_hit, Event& event) {
  if (launches_add_pieces(keyed)) {
    const std::lock_guard lock(mutex_of_pieces());
    runtime.shelves[entry->key] = keyed.shelves[index];
  }
  return keyed.late_code->follow(keyed, index, entry, is_hit, event);
}

}  // namespace clkiln
