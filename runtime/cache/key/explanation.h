// Says in plain words how one build differs from an earlier one.
#pragma once

#include "runtime/cache/folder.h"
#include "runtime/cache/journal/cause.h"
#include "runtime/cache/key/key_inputs.h"

namespace clkiln {

struct Explanation {
  Cause cause = Cause::first_build;
  std::string reason;
  /// Those that `reason` only counts.
  Strings further_changes;
  /// That of the build with which it compares.
  CacheKey earlier;
};

struct EarlierBuild {
  CacheKey key;
  KeyInputs key_inputs;
  std::string label;
};

/// How a reason counts its further changes.
std::string count_of_further_changes(size_t count);

/// Compares `now` with the most similar of `earlier`, the later of equals. Nothing if that one is the same.
std::optional<Explanation> explain_difference(const KeyInputs& now, const std::vector<EarlierBuild>& earlier);

}  // namespace clkiln
