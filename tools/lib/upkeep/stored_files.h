// What a cache folder holds, without opening it all.
#pragma once

#include "runtime/cache/store/store.h"

namespace clkiln {

/// As read_entry, but it reads only the start of a large entry, and so misses damage further on.
std::optional<EntryHeading> read_heading(const CacheFolder& cache, const CacheKey& key);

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
