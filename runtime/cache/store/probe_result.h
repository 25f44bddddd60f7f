#pragma once

#include "runtime/model/target.h"

namespace clkiln {

/// Whether our call of IGC makes what a driver makes. A probe finds out once for each build of both.
struct ProbeResult {
  static constexpr std::string_view kind = "VERD";
  /// Empty if the two are equal.
  std::string objection;
  /// Without a name if IGC cannot compile for the device at all.
  Target target;
  CLKILN_FIELDS(objection, target)
};

}  // namespace clkiln
