#include "tools/lib/inspection/recorded_build.h"

#include <algorithm>
#include <set>

#include "runtime/cache/store/taking.h"
#include "runtime/cache/store/traces.h"
#include "runtime/drivers/binaries.h"
#include "runtime/model/c_text.h"
#include "runtime/support/envelope.h"
#include "tools/lib/binaries/reading.h"
#include "tools/lib/transfer/own_code.h"
#include "tools/lib/upkeep/all_uses.h"
#include "tools/lib/upkeep/stored_files.h"

namespace clkiln {
namespace {

using State = RecordedBuild::State;

/// The files that the caches have of one build. The recipe is that of the application which has used it last.
struct BuildFiles {
  struct Place {
    std::string root;
    CacheKey name;
  };
  std::map<Part, Place> places;

  template <typename Record>
  std::optional<Record> read(Part part) const {
    const auto place = places.find(part);
    if (place == places.end()) return std::nullopt;
    return read_record<Record>(CacheFolder(place->second.root).path(part, place->second.name));
  }
};

/// With entries, then with failures, then with recipes that have outlived their entries; in each the latest first.
std::vector<BuildFiles> builds_in(const Strings& roots, const std::string& key_start = "") {
  std::vector<BuildFiles> builds;
  std::map<std::string, size_t> indices;
  for (const Part part : {Part::entries, Part::failures, Part::recipes}) {
    for (const std::string& root : roots) {
      for (const StoredFile& file : stored_files(CacheFolder(root), part)) {
        if (!file.key.starts_with(stem_of(key_start))) continue;
        const auto [index, is_new] = indices.try_emplace(stem_of(file.key), builds.size());
        if (is_new) builds.emplace_back();
        builds[index->second].places.try_emplace(part, BuildFiles::Place{root, file.key});
      }
    }
  }
  return builds;
}

void add_entry(RecordedBuild& build, const BuildFiles::Place& place) {
  build.cache = CacheFolder(place.root);
  try {
    build.entry = read_entry(build.cache, place.name);
  } catch (const Error&) {
    return;  // its state says so
  }
  if (!build.entry) return;
  build.key = place.name;
  build.stored_under = place.name;
  build.key_inputs = build.entry->key_inputs;
  build.created_at = build.entry->created_at;
  const std::optional<Use> use = any_use_of({place.root}, build.key);
  build.application = (use ? use : find_use(build.cache, build.key)).value_or(Use()).owner.application;
}

void add_recipe(RecordedBuild& build, const StoredRecipe& stored) {
  build.recipe = stored.recipe;
  build.key_inputs = stored.key_inputs;
  build.application = stored.owner.application;
  if (!build.entry) {
    build.key = stored.key_inputs.digest();
    build.created_at = stored.created_at;
    return;
  }
  give_own_inputs(*build.entry, stored.key_inputs);
  give_own_options(*build.entry, stored.recipe, row_of(stored.key_inputs));
  build.entry->key = build.key;  // which is the one that users are shown
}

/// Nothing if all that the caches have of it is damaged.
std::optional<RecordedBuild> read_build(const BuildFiles& files) {
  RecordedBuild build;
  if (files.places.contains(Part::entries)) add_entry(build, files.places.at(Part::entries));
  if (const auto failed = build.entry ? std::nullopt : files.read<FailedBuild>(Part::failures)) {
    build.cache = CacheFolder(files.places.at(Part::failures).root);
    build.state = failed->has_ended ? State::failed : State::unfinished;
    build.log = failed->log;
    add_recipe(build, failed->stored);
  } else if (const auto stored = files.read<StoredRecipe>(Part::recipes)) {
    build.cache = CacheFolder(files.places.at(Part::recipes).root);
    build.state = build.entry ? State::built : State::evicted;
    add_recipe(build, *stored);
  }
  if (build.entry) build.log = build.entry->answers.log();
  return build.recipe || build.entry ? std::optional(std::move(build)) : std::nullopt;
}

void add_kernel_names(const Recipe& recipe, Strings& names) {
  if (recipe.language == Language::opencl_c)
    std::ranges::move(kernel_names_in(recipe.text()), std::back_inserter(names));
  for (const Recipe& input : recipe.inputs) add_kernel_names(input, names);
}

std::string line_for(const RecordedBuild& build) {
  const std::string options = build.recipe ? build.recipe->options : build.entry ? build.entry->options : "";
  return printable(fmt::format("  {}  {} ago  {}  {}  {}  {:.60}", short_key(build.key),
                               readable_time(now() - build.created_at), build.state_in_words(), build.application,
                               build.device(), options));
}

/// A guess that nobody has used, or a variant that only a replay has built.
bool is_of_no_application(const RecordedBuild& build) {
  if (!build.entry) return build.application == replay_label;
  return std::ranges::all_of(names_of_uses(build.cache, build.stored_under), [&](const CacheKey& name) {
    return read_use(build.cache, name).value_or(Use()).owner.application == replay_label;
  });
}

/// In the user's cache and in those that are only read. Without `kernel`, only the builds that are taken are read.
std::vector<RecordedBuild> builds_that_fit(const Settings& settings, const std::string& key_start,
                                           const std::string& kernel) {
  std::vector<RecordedBuild> builds;
  for (const BuildFiles& files : builds_in(settings.cache_roots(), key_start)) {
    std::optional<RecordedBuild> build = read_build(files);
    if (build && (kernel.empty() || std::ranges::count(build->names(), kernel) > 0))
      builds.push_back(std::move(*build));
  }
  // An object has the name of the program that it is linked into, and holds no code yet.
  const auto is_object = [](const RecordedBuild& build) { return build.entry && build.entry->step == Step::compile; };
  if (!kernel.empty() && !std::ranges::all_of(builds, is_object)) std::erase_if(builds, is_object);
  if (!kernel.empty() && !std::ranges::all_of(builds, is_of_no_application))
    std::erase_if(builds, is_of_no_application);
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
  if (found.size() == 1 && found[0].entry)
    found[0].entry = with_all_pieces(settings.cache_roots(), std::move(*found[0].entry));
  if (found.size() < 2) return found.empty() ? std::nullopt : std::optional(std::move(found[0]));
  std::ranges::stable_sort(found, std::greater(), &RecordedBuild::created_at);
  Strings lines;
  for (size_t i = 0; i < std::min<size_t>(found.size(), 20); ++i) lines.push_back(line_for(found[i]));
  throw ErrorWithList(fmt::format("{}: {} builds fit this name; give the key of one", name, found.size()), lines);
}

std::vector<RecordedBuild> failed_builds(const CacheFolder& cache) {
  std::vector<RecordedBuild> builds;
  for (const BuildFiles& files : builds_in({cache.root()})) {
    std::optional<RecordedBuild> build = files.places.contains(Part::failures) ? read_build(files) : std::nullopt;
    if (build && !build->entry) builds.push_back(std::move(*build));
  }
  return builds;
}

Strings names_of_latest_builds(const CacheFolder& cache) {
  std::vector<BuildFiles> builds = builds_in({cache.root()});
  builds.resize(std::min<size_t>(builds.size(), 300));
  std::set<std::string> names;
  for (const BuildFiles& files : builds) {
    names.insert(short_key(files.places.begin()->second.name));
    for (const std::string& name : read_build(files).value_or(RecordedBuild()).names()) {
      if (name == safe_file_name(name)) names.insert(name);  // a shell is to take it as it is
    }
  }
  return {names.begin(), names.end()};
}

}  // namespace clkiln
