// Finds every file that a compiler could read for a source. It may find more; it never finds fewer.
#pragma once

#include "runtime/model/recipe.h"

namespace clkiln {

struct Discovery {
  std::vector<FoundHeader> headers;
  /// A header's path can end up in the code.
  bool uses_file_names = false;
  /// A line or column can end up in the code, although the preprocessor's output does not show it.
  bool uses_late_positions = false;
  /// The options that give a macro a folder, whose path can reach nothing but the names of headers.
  Strings folder_macros;
  /// Differs if any of the files was touched in between two discoveries.
  std::string versions;
  /// Every folder that was searched and every path that was tried.
  Strings looked_at;
};

/// Where a driver's compiler looks unasked, after the working folder and the options' folders.
struct SearchRules {
  Strings system_folders;
  /// The folder in which the driver puts the source, or pretends to. Its path differs from machine to machine.
  std::string source_folder;
  /// Folders of the driver's own headers, which count only for names that climb out of them.
  Strings inner_folders;
  /// Included before any source.
  Strings first_headers;
  /// See Macros.
  std::string_view builtin_prefix;
  /// Macros to which the compiler here would give other values than that of the key's device.
  std::string_view unknown_macros;
};

/// `more_options` are those that the driver takes from the environment.
/// Throws Bypass if the result of compiling could depend on anything else.
Discovery discover_headers(const Recipe& recipe, std::string_view more_options, const SearchRules& rules);

}  // namespace clkiln
