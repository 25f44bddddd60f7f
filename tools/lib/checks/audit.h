// The audit of the key. It watches a driver start, compile and launch, and reports each file, program and variable
// that it uses, or looks for, and that is neither in the key nor on the driver's list of harmless ones.
#pragma once

#include <map>
#include <set>

#include "tools/lib/checks/audit_cases.h"
#include "tools/lib/checks/subject.h"

namespace clkiln {

struct Audit {
  size_t compiled = 0;
  /// Cases that the layer would not cache, and why. They are not compiled.
  Strings bypassed;
  /// Cases that crash or hang the driver.
  size_t crashed = 0;
  /// How often a compile opened a header that the key holds.
  size_t headers = 0;
  /// What was read, and the first case in which it was.
  std::map<std::string, std::string> findings;
  /// For an untried row, all that were loaded with the driver and while it compiled.
  std::set<std::string> libraries;
};

/// The fixed cases follow `cases`, and count only by their findings. Throws Error if the compiler cannot be watched.
Audit audit(const Subject& subject, const std::vector<AuditCase>& cases);

/// The worker's side, under the recorder: compiles the cases in the files of `folder`/cases, from number `first` on.
void audit_cases(size_t device, const std::string& folder, size_t first, const std::string& report);

}  // namespace clkiln
