// One file of a driver's own cache.
#pragma once

#include "runtime/support/packing.h"

namespace clkiln {

struct DriverFile {
  /// Its path in that cache, which is a hash of all that went into it.
  std::string name;
  std::string bytes;
  CLKILN_FIELDS(name, bytes)
};
using DriverFiles = std::vector<DriverFile>;

}  // namespace clkiln
