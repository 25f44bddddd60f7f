// Records that help in looking into builds, and never answer a lookup.
#pragma once

#include "runtime/cache/store/uses.h"

namespace clkiln {

/// Stored under the hash of a binary that an application has asked for.
struct BinaryOrigin {
  static constexpr std::string_view kind = "ORIG";
  /// The name of that application's recipe.
  CacheKey recipe;
  CLKILN_FIELDS(recipe)
};

/// A build that has made no entry.
struct FailedBuild {
  static constexpr std::string_view kind = "FAIL";

  StoredRecipe stored;
  /// Otherwise the compiler is still at it, or has taken its process down.
  bool has_ended = false;
  std::string log;
  CLKILN_FIELDS(stored, has_ended, log)
};

}  // namespace clkiln
