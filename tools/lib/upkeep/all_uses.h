// The uses in a cache. An entry of version 1 holds its own, which has the name of that entry.
#pragma once

#include "runtime/cache/store/store.h"

namespace clkiln {

/// The application that a replay's builds belong to.
inline constexpr const char* replay_label = "clkiln replay";

struct DatedUse {
  Use use;
  Time used_at{};
};

/// The latest first. It leaves out those that are damaged.
std::vector<DatedUse> all_uses(const CacheFolder& cache);
/// Nothing if it is missing or damaged.
std::optional<Use> find_use(const CacheFolder& cache, const CacheKey& name);
/// Nothing if that is gone, or is by now that of another build.
std::optional<StoredRecipe> recipe_of(const CacheFolder& cache, const Use& use);
/// Whether nothing in `entry` comes from another build than that of `use`.
bool is_as_made_by(const Entry& entry, const Use& use);

}  // namespace clkiln
