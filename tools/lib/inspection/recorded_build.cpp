#include "tools/lib/inspection/recorded_build.h"

#include <algorithm>
#include <set>

#include "runtime/cache/store/store.h"
#include "runtime/drivers/binaries.h"
#include "runtime/model/c_text.h"
#include "runtime/support/envelope.h"

namespace clkiln {
namespace {

using State = RecordedBuild::State;

/// Nothing if all that the cache has of it is damaged.
std::optional<RecordedBuild> read_build(const CacheFolder& cache, const CacheKey& key) {
  RecordedBuild build{cache, key};
  build.entry = read_record<Entry>(cache.path(Part::entries, key));
  auto stored = read_record<StoredRecipe>(cache.path(Part::recipes, key));
  if (!build.entry) build.state = State::evicted;
  if (auto failed = build.entry ? std::nullopt : read_record<FailedBuild>(cache.path(Part::failures, key))) {
    build.state = failed->has_ended ? State::failed : State::unfinished;
    stored = failed->stored;
    build.log = failed->log;
  }
  if (stored) {
    build.recipe = stored->recipe;
    build.key_inputs = stored->key_inputs;
    build.application = stored->application;
    build.created_at = stored->created_at;
  }
  if (const std::optional<Entry>& entry = build.entry) {
    build.key_inputs = entry->key_inputs;
    build.application = entry->application;
    build.created_at = entry->created_at;
    build.log = entry->answers.log();
  }
  return stored || build.entry ? std::optional(std::move(build)) : std::nullopt;
}

/// Of entries, then of failures, then of recipes that have outlived their entries; in each the latest first.
Strings keys_in(const CacheFolder& cache) {
  Strings keys;
  std::set<CacheKey> seen;
  for (const Part part : {Part::entries, Part::failures, Part::recipes}) {
    for (StoredFile& file : stored_files(cache, part)) {
      if (seen.insert(file.key).second) keys.push_back(std::move(file.key));
    }
  }
  return keys;
}

void add_kernel_names(const Recipe& recipe, Strings& names) {
  const std::string text = recipe.language == Language::opencl_c ? recipe.text() : "";
  for (std::string_view rest = text; !names.emplace_back(first_kernel_name(rest)).empty();)
    rest.remove_prefix(rest.find(names.back(), rest.find("kernel")) + names.back().size());
  for (const Recipe& input : recipe.inputs) add_kernel_names(input, names);
}

std::string line_for(const RecordedBuild& build) {
  const std::string options = build.recipe ? build.recipe->options : build.entry ? build.entry->options : "";
  return printable(fmt::format("  {}  {} ago  {}  {}  {}  {:.60}", short_key(build.key),
                               readable_time(now() - build.created_at), build.state_in_words(), build.application,
                               build.device(), options));
}

/// In the user's cache and in those that are only read. Without `kernel`, only the builds that are taken are read.
std::vector<RecordedBuild> builds_that_fit(const Settings& settings, const std::string& key_start,
                                           const std::string& kernel) {
  std::vector<RecordedBuild> builds;
  std::set<CacheKey> seen;
  for (const std::string& root : settings.cache_roots()) {
    const CacheFolder cache(root);
    for (const CacheKey& key : keys_in(cache)) {
      if (!key.starts_with(key_start) || !seen.insert(key).second) continue;
      std::optional<RecordedBuild> build = read_build(cache, key);
      if (build && (kernel.empty() || std::ranges::count(build->names(), kernel) > 0))
        builds.push_back(std::move(*build));
    }
  }
  // An object has the name of the program that it is linked into, and holds no code yet.
  const auto is_object = [](const RecordedBuild& build) { return build.entry && build.entry->step == Step::compile; };
  if (!kernel.empty() && !std::ranges::all_of(builds, is_object)) std::erase_if(builds, is_object);
  return builds;
}

}  // namespace

std::string RecordedBuild::device() const {
  const auto fact = std::ranges::find(key_inputs.facts, Fact::About::device, &Fact::about);
  return fact != key_inputs.facts.end() ? fact->shown : "";
}

std::string RecordedBuild::driver() const {
  const auto fact = std::ranges::find(key_inputs.facts, Fact::About::driver, &Fact::about);
  return fact != key_inputs.facts.end()
             ? fmt::format("{}, build {:.8}", joined_options(fact->name, fact->shown), fact->value)
             : "";
}

std::string_view RecordedBuild::state_in_words() const {
  constexpr std::array words{"built", "evicted or damaged", "failed", "unfinished"};
  return words.at(static_cast<size_t>(state));
}

Strings RecordedBuild::names() const {
  Strings names{entry ? entry->label : recipe ? recipe->label() : ""};
  if (entry) {
    try {
      for (const KernelInfo& kernel : kernels_of(entry->binary, entry->answers)) names.push_back(kernel.name);
    } catch (const Error&) {
      return names;  // its key still finds it
    }
  } else if (recipe) {
    add_kernel_names(*recipe, names);
  }
  std::erase(names, "");
  return names;
}

std::optional<RecordedBuild> find_build(const Settings& settings, const std::string& name) {
  if (name.empty()) return std::nullopt;
  // A word such as `add` is more likely a kernel. Finding one means reading every entry.
  const bool is_likely_key = name.size() >= 4 && std::ranges::any_of(name, is_digit);
  std::vector<RecordedBuild> found = is_likely_key ? builds_that_fit(settings, name, "") : std::vector<RecordedBuild>();
  if (found.empty()) found = builds_that_fit(settings, "", name);
  if (found.empty() && !is_likely_key) found = builds_that_fit(settings, name, "");
  if (found.size() < 2) return found.empty() ? std::nullopt : std::optional(std::move(found[0]));
  std::ranges::stable_sort(found, std::greater(), &RecordedBuild::created_at);
  Strings lines;
  for (size_t i = 0; i < std::min<size_t>(found.size(), 20); ++i) lines.push_back(line_for(found[i]));
  throw ErrorWithList(fmt::format("{}: {} builds fit this name; give the key of one", name, found.size()), lines);
}

std::vector<RecordedBuild> failed_builds(const CacheFolder& cache) {
  std::vector<RecordedBuild> builds;
  for (const StoredFile& file : stored_files(cache, Part::failures)) {
    if (auto build = read_build(cache, file.key); build && !build->entry) builds.push_back(std::move(*build));
  }
  return builds;
}

Strings names_of_latest_builds(const CacheFolder& cache) {
  Strings keys = keys_in(cache);
  keys.resize(std::min<size_t>(keys.size(), 300));
  std::set<std::string> names;
  for (const CacheKey& key : keys) {
    names.insert(short_key(key));
    for (const std::string& name : read_build(cache, key).value_or(RecordedBuild()).names()) {
      if (name == safe_file_name(name)) names.insert(name);  // a shell is to take it as it is
    }
  }
  return {names.begin(), names.end()};
}

}  // namespace clkiln
