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
/// The same, but it reads only the start of a large entry, and so misses damage further on.
std::optional<EntryHeading> read_heading(const CacheFolder& cache, const CacheKey& key);
void write_entry(const CacheFolder& cache, const Entry& entry);
void remove_entry(const CacheFolder& cache, const CacheKey& key);

struct StoredFile {
  /// The file's name, which in most parts is a key.
  std::string key;
  uint64_t bytes = 0;
  Time used_at{};
  Part part = Part::entries;
};
/// Our files in `part`, most recently used first.
std::vector<StoredFile> stored_files(const CacheFolder& cache, Part part);

/// Of entries, with the bytes of their pieces.
struct Usage {
  uint64_t entries = 0;
  uint64_t bytes = 0;

  /// Any other file counts for nothing.
  void add(const StoredFile& file);
};
Usage measure_usage(const CacheFolder& cache);

}  // namespace clkiln
