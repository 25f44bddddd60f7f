// Carries out a step again for real, as it would have gone when it was first asked for.
#pragma once

#include "runtime/cache/store/kept_headers.h"
#include "runtime/pipeline/runtime.h"

namespace clkiln {

/// A recipe that reads the headers that it read when it was built: those in their places, or else the kept ones.
class RecipeAsBuilt {
 public:
  /// With `may_change_folder`, which no guest in another process has, it enters the folder of the recipe.
  RecipeAsBuilt(const CacheFolder& cache, const Recipe& recipe, const Driver& driver, bool may_change_folder = false);

  const Recipe& recipe() const { return recipe_; }
  /// Its key is the same as then.
  bool is_exact() const { return exact_; }
  /// It is exact, and no header has been touched since this was made.
  bool still_holds() const;

 private:
  std::optional<KeyInputs> describe_now(const Recipe& recipe) const;

  const Driver& driver_;
  std::optional<RestoredHeaders> restored_;
  Recipe recipe_;
  bool exact_ = false;
  std::string header_versions_;
};

/// Whether `recipe` and its inputs would be compiled now as they were then.
[[nodiscard]] bool can_replay_exactly(Runtime& runtime, const Recipe& recipe, const Driver& driver);

/// Has the driver carry out `request`, after the steps that made its inputs, and past the cache. The result says
/// if the code may differ from that of the first time. Throws Error if an input cannot be made again.
[[nodiscard]] BuildResult replay(Runtime& runtime, const BuildRequest& request, bool may_change_folder = false);

/// For a process of our own. If the folder is gone, the recipe's key tells whether that matters.
void enter_folder_of(const Recipe& recipe);

}  // namespace clkiln
