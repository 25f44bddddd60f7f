// The contents of the headers that recipes read, kept once for each digest. With them a step can be carried out again
// after its headers have changed or gone.
#pragma once

#include "runtime/cache/folder.h"
#include "runtime/model/recipe.h"

namespace clkiln {

struct KeptHeader {
  static constexpr std::string_view kind = "HEAD";
  std::string text;
  CLKILN_FIELDS(text)
};

/// Keeps those of `recipe.files` whose text this process has read.
void keep_headers(const CacheFolder& cache, const Recipe& recipe);

/// The header's text as it was, from memory, the cache or its place. Nothing if none has that.
std::optional<std::string> kept_text(const CacheFolder& cache, const Recipe& recipe, const FoundHeader& header);

/// Where a copy of the file system under `root` has `path`, which may start at `folder`. It is never outside `root`.
std::string place_in_copy(const std::string& root, const std::string& folder, const std::string& path);
/// Lays the recipe's headers out under `root` as they were. Throws Error if one of them was not kept.
void restore_headers(const CacheFolder& cache, const Recipe& recipe, const std::string& root);

/// A private copy of a recipe's headers, laid out as they were.
class RestoredHeaders {
 public:
  /// Throws Error if one of them was not kept.
  RestoredHeaders(const CacheFolder& cache, const Recipe& recipe);

  /// The recipe, with the copy's folders in its options. Only its key can tell whether that builds the same: a source
  /// may name a header by its whole path. With `relative`, the copy's folder must be the working folder.
  Recipe recipe(bool relative) const;

 private:
  const TemporaryFolder tree_;
  const Recipe original_;
};

}  // namespace clkiln
