// Finds every file that a compiler could read for a source. It may find more; it never finds fewer.
#pragma once

#include "runtime/model/recipe.h"

namespace clkiln {

struct FoundHeader {
  /// The folder's position in the search order, then the name as spelled. The same in another checkout.
  std::string place;
  std::string path;
  /// The content's digest, and which earlier header is the very same file: `#pragma once` can tell.
  std::string content;
};

struct Discovery {
  std::vector<FoundHeader> headers;
  /// A header's path can end up in the code.
  bool uses_file_names = false;
  /// Differs if any of the files was touched in between two discoveries.
  std::string versions;
  /// Every folder that was searched and every path that was tried.
  Strings looked_at;
};

/// `more_options` are those that the driver takes from the environment.
/// Throws Bypass if the result of compiling could depend on anything else.
Discovery discover_headers(const Recipe& recipe, std::string_view more_options, const Strings& system_folders);

/// Throws Bypass for an option that may name a file, unless discovery follows it.
void check_options_are_modelled(std::string_view options);

}  // namespace clkiln
