// Entries and recipes in a cache folder. An entry's modification time is that of its last use.
#pragma once

#include "runtime/cache/store/entry.h"

namespace clkiln {

/// Throws Error, saying what is wrong, unless `sealed` is a whole entry for `key`.
Entry open_entry(std::string_view sealed, const CacheKey& key);
/// Nothing if there is no such entry. Throws SystemError if it cannot be read, and Error if it is damaged.
std::optional<Entry> read_entry(const CacheFolder& cache, const CacheKey& key, bool mark_used = false);
/// The same, but it reads only the start of a large entry, and so misses damage further on.
std::optional<EntryHeading> read_heading(const CacheFolder& cache, const CacheKey& key);
void write_entry(const CacheFolder& cache, const Entry& entry);
void write_recipe(const CacheFolder& cache, const Entry& entry, const Recipe& recipe);
void remove_entry(const CacheFolder& cache, const CacheKey& key);
/// Its recorded time, or without one a guess from its size.
Duration expected_time(const StoredRecipe& stored);

struct StoredFile {
  /// The file's name, which in most parts is a key.
  std::string key;
  uint64_t bytes = 0;
  Time used_at{};
  Part part = Part::entries;
};
/// Our files in `part`, most recently used first.
std::vector<StoredFile> stored_files(const CacheFolder& cache, Part part);

/// Of entries.
struct Usage {
  uint64_t entries = 0;
  uint64_t bytes = 0;
};
Usage measure_usage(const CacheFolder& cache);

}  // namespace clkiln
