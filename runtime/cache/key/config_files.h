// The files from which a driver or its compiler takes settings at each build.
#pragma once

#include "runtime/cache/key/identity.h"

namespace clkiln {

struct ConfigFiles {
  /// For each file that is there, its name and a hash of its content and of its place in the search.
  std::vector<std::pair<std::string, std::string>> hashes;
  /// Those of their options that can define a macro or bring in a header.
  std::string options;
  Strings looked_at;
};

/// Throws Bypass if one of them may name a file that cannot be followed.
ConfigFiles read_config_files(const Driver& driver);

/// Every path at which the driver's Clang could find options.
Strings option_file_paths(const Driver& driver, const Strings& variables);

}  // namespace clkiln
