// What turns on a row that we have never run: `doctor` has checked this very build of the driver on this machine.
#pragma once

#include "runtime/support/packing.h"

namespace clkiln {

struct Proof {
  static constexpr std::string_view kind = "PROF";

  /// What the compiler was seen to read beyond its row. The key holds these too.
  Strings variables;
  Strings files;
  CLKILN_FIELDS(variables, files)

  void add(const Proof& other) {
    variables.insert(variables.end(), other.variables.begin(), other.variables.end());
    files.insert(files.end(), other.files.begin(), other.files.end());
  }
};

}  // namespace clkiln
