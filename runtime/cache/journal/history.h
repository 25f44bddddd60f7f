// The key inputs of recent builds, by program name, kept only to explain later misses. Its size is bounded.
#pragma once

#include "runtime/cache/folder.h"
#include "runtime/cache/key/key_inputs.h"

namespace clkiln {

/// Oldest first.
std::vector<KeyInputs> earlier_builds(const CacheFolder& cache, const std::string& name);
void remember_build(const CacheFolder& cache, const std::string& name, const KeyInputs& key_inputs);

}  // namespace clkiln
