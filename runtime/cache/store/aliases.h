// An entry is stored under its exact key. An alias leads to it from a name that other builds share.
#pragma once

#include "runtime/cache/store/entry.h"

namespace clkiln {

struct Alias {
  static constexpr std::string_view kind = "SAME";
  CacheKey key;
  CLKILN_FIELDS(key)
};

std::optional<Alias> read_alias(const CacheFolder& cache, const CacheKey& name);
/// Has each of the entry's other names lead to it.
void write_aliases(const CacheFolder& cache, const Entry& entry);
/// Nothing if there is no such alias, or if its entry is gone or damaged.
std::optional<Entry> read_entry_by_alias(const CacheFolder& cache, const CacheKey& name, bool mark_used = false);
/// From the first of these caches that is trusted and has it.
std::optional<Entry> first_entry_by_alias(const Strings& roots, const CacheKey& name);

}  // namespace clkiln
