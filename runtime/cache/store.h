// Entries and recipes in a cache folder. An entry's modification time is that of its last use.
#pragma once

#include "runtime/cache/entry.h"
#include "runtime/cache/folder.h"
#include "runtime/cache/usage.h"

namespace clkiln {

/// Throws Error, saying what is wrong, unless `sealed` is a whole entry for `key`.
Entry open_entry(std::string_view sealed, const std::string& key);
/// Nothing if there is no such entry; throws Error if it is damaged.
std::optional<Entry> read_entry(const CacheFolder& cache, const std::string& key, bool mark_used = false);
/// Writes a file that counts towards the cache's size.
void write_counted(const CacheFolder& cache, const std::string& path, std::string_view bytes);
void write_entry(const CacheFolder& cache, const Entry& entry);
void write_recipe(const CacheFolder& cache, const Entry& entry, const Recipe& recipe);
void remove_entry(const CacheFolder& cache, const std::string& key);

struct StoredFile {
  std::string key;
  uint64_t bytes = 0;
  int64_t used_at = 0;
};
/// The files of `part`, which is "entries", "recipes" or "headers", most recently used first.
std::vector<StoredFile> stored_files(const CacheFolder& cache, std::string_view part);

/// Errs on the high side, and costs one `stat`.
bool may_exceed(const CacheFolder& cache, uint64_t max_size);
/// Removes the least recently used entries until the rest fit, and returns what went.
Usage evict(const CacheFolder& cache, uint64_t max_size);

}  // namespace clkiln
