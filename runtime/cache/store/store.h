// Entries in a cache folder. The modification time of a file there is that of its last use.
#pragma once

#include "runtime/cache/store/entry.h"
#include "runtime/cache/store/uses.h"

namespace clkiln {

/// Of any released version. Throws Error, saying what is wrong, unless the entry and the files in its binary are whole.
Entry open_entry(std::string_view sealed);
/// The same, and it must be that of `key`.
Entry open_entry(std::string_view sealed, const CacheKey& key);
/// Nothing if there is no such entry. Throws SystemError if it cannot be read, and Error if it is damaged.
std::optional<Entry> read_entry(const CacheFolder& cache, const CacheKey& key, bool mark_used = false);
void write_entry(const CacheFolder& cache, const Entry& entry);
void remove_entry(const CacheFolder& cache, const CacheKey& key);

}  // namespace clkiln
