// Removing what some applications have left in a cache, and nothing of the others.
#pragma once

#include "runtime/cache/store/store.h"
#include "tools/lib/upkeep/stored_files.h"

namespace clkiln {

/// Of their entries, those stay that were used since then and that fit.
struct Spared {
  Time since{};
  uint64_t bytes = 0;
};

/// `applications` is a shell pattern. Unless an entry is spared, this leaves no code, source, option or name of theirs.
/// Returns the entries that went.
Usage forget(const CacheFolder& cache, const std::string& applications, const Spared& spared = {});

}  // namespace clkiln
