// What `clkiln doctor` looks at: the settings, the loader, the cache, the remote, the vendors' compilers and each
// device.
#pragma once

#include <functional>

#include "runtime/support/settings.h"

namespace clkiln {

struct Finding {
  /// ok, note or FAIL.
  std::string_view grade;
  std::string_view subject;
  std::string text;
  std::string advice;
};

/// Tells each finding as it is made, and returns whether all is well. `quick` leaves out the audit and the tester.
bool examine_machine(const Settings& settings, bool quick, const std::function<void(const Finding&)>& tell);

}  // namespace clkiln
