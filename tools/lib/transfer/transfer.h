// All the entries and recipes of a cache: into a bundle, out of one, and checked where they are.
#pragma once

#include "tools/lib/transfer/bundle.h"

namespace clkiln {

struct Tally {
  size_t entries = 0;
  size_t recipes = 0;
  size_t devices = 0;
  size_t plans = 0;

  /// Such as "2 entries and 3 recipes", and whatever else there is.
  std::string text(std::string_view verb) const;
};

struct ExportFilter {
  /// A shell pattern.
  std::string application;
  /// Of the last use.
  Time since{};
  bool devices_only = false;
  /// No entries, but the headers that the recipes read.
  bool recipes_only = false;
  /// No recipes or plans, and nothing in an entry that tells its source.
  bool binaries_only = false;
};

/// As a bundle's path, it stands for the standard output or input.
inline constexpr std::string_view standard_stream = "-";

/// Warns of each file that is damaged or may not leave, and leaves it out. Throws Error if a filter leaves nothing.
Tally export_bundle(const CacheFolder& cache, const std::string& path, const ExportFilter& filter, const KeyRing& keys);

struct ImportRules {
  /// Without it, nothing is evicted.
  std::optional<uint64_t> max_size;
  /// So that the cache can serve in readonly_dirs.
  bool readable_by_all = false;
  /// If set, one of these must have signed.
  std::optional<KeyRing> trusted;
};
/// Checks the whole bundle before it changes anything.
Tally import_bundle(const CacheFolder& cache, const std::string& path, const ImportRules& rules);

/// Calls `faulty` for each file that is damaged, or with a SystemError for one that cannot be read.
Tally check_cache(const CacheFolder& cache, const std::function<void(const std::string& path, const Error&)>& faulty);

}  // namespace clkiln
