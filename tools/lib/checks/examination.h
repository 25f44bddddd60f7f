// The short form of the audit and the tester that `doctor` runs on the user's own driver.
#pragma once

#include "runtime/cache/key/proof.h"
#include "tools/lib/checks/subject.h"

namespace clkiln {

struct Examination {
  /// What was done, in a few words.
  std::string summary;
  /// Each is a way in which a wrong kernel or answer could be served here.
  Strings faults;
  /// What the compiler read beyond its row, but which holds nothing on this machine.
  Strings remarks;
  /// For an untried row: what the key must hold besides.
  Proof proof;
};

/// `layer_variables` put an application under the layer. Throws Error if nothing could be checked.
Examination examine(const Subject& subject, const Strings& layer_variables);

}  // namespace clkiln
