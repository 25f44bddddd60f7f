// The TOML of a config file, flattened to the text that a variable would hold.
#pragma once

#include <utility>

#include "runtime/support/text.h"

namespace clkiln {

struct ConfigFile {
  /// A list has one piece for each element; any other value has one piece.
  using Table = std::vector<std::pair<std::string, Strings>>;
  Table values;
  std::vector<Table> rules;
};

/// Throws Error with the path and line.
ConfigFile parse_config(std::string_view text, const std::string& path);

}  // namespace clkiln
