// One file of a driver's own cache.
#pragma once

#include "runtime/support/packing.h"

namespace clkiln {

struct DriverFile {
  /// Its path in that cache, or on PoCL in the program's folder there.
  std::string name;
  std::string bytes;
  CLKILN_FIELDS(name, bytes)
};
using DriverFiles = std::vector<DriverFile>;

/// The name of what is loaded in place of a binary that is not machine code yet. It is empty if there can be none.
inline constexpr const char* machine_code_piece = "machine code";

}  // namespace clkiln
