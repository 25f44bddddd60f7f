#pragma once

#include "runtime/support/packing.h"

namespace clkiln {

/// What a compiler must be told about a GPU, which need not be there, in order to compile for it without its driver.
struct Target {
  std::string name;
  uint32_t device_id = 0;
  uint32_t revision = 0;
  std::string extensions;
  std::string features;
  bool zebin = false;
  CLKILN_FIELDS(name, device_id, revision, extensions, features, zebin)
};

}  // namespace clkiln
