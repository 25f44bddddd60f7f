#include "tools/lib/upkeep/all_uses.h"

#include <algorithm>

#include "runtime/cache/store/entry_of_version_1.h"
#include "runtime/support/envelope.h"
#include "tools/lib/upkeep/stored_files.h"

namespace clkiln {
namespace {

std::optional<Use> use_inside_entry(const CacheFolder& cache, const CacheKey& key) {
  try {
    const File file = File::open(cache.path(Part::entries, key));
    if (!file || sealed_version(file.read_at(0, envelope_header_size)) != 1) return std::nullopt;
    return unseal<EntryOfVersion1>(file.read_all()).use();
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

std::vector<DatedUse> all_uses(const CacheFolder& cache) {
  std::vector<DatedUse> uses;
  for (const Part part : {Part::uses, Part::entries}) {
    for (const StoredFile& file : stored_files(cache, part)) {
      std::optional<Use> use = part == Part::uses ? read_use(cache, file.key) : use_inside_entry(cache, file.key);
      if (use) uses.push_back({std::move(*use), file.used_at});
    }
  }
  std::ranges::stable_sort(uses, std::greater(), &DatedUse::used_at);
  return uses;
}

std::optional<Use> find_use(const CacheFolder& cache, const CacheKey& name) {
  std::optional<Use> use = read_use(cache, name);
  return use ? std::move(use) : use_inside_entry(cache, name);
}

std::optional<StoredRecipe> recipe_of(const CacheFolder& cache, const Use& use) {
  auto stored = read_record<StoredRecipe>(cache.path(Part::recipes, use.name));
  return stored && stored->key_inputs.digest() == use.key ? std::move(stored) : std::nullopt;
}

bool is_as_made_by(const Entry& entry, const Use& use) {
  return use.key == entry.key && use.options == joined_options(entry.options, entry.input_options);
}

}  // namespace clkiln
