// The key inputs of recent builds, by program name, kept only to explain later misses. Its size is bounded.
#pragma once

#include "runtime/cache/journal/journal.h"
#include "runtime/cache/key/key_inputs.h"

namespace clkiln {

/// The builds that the one of `event` can be a later state of, oldest first.
std::vector<KeyInputs> earlier_builds(const CacheFolder& cache, const Event& event, const KeyInputs& key_inputs);
void remember_build(const CacheFolder& cache, const Event& event, const KeyInputs& key_inputs);

}  // namespace clkiln
