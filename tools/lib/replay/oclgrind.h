// A replay on Oclgrind's simulated device, which checks each access.
#pragma once

#include "tools/lib/replay/rig.h"

namespace clkiln {

struct KernelFault {
  /// Such as "Invalid write of size 4".
  std::string what;
  /// FILE:LINE, or empty. A race has two.
  Strings places;
  uint64_t count = 0;
};

struct CheckedReplay {
  ReplayReport report;
  /// Each kind once for each place.
  std::vector<KernelFault> findings;
};

/// Throws Error if Oclgrind is not installed.
CheckedReplay replay_under_oclgrind(const Capture& capture, const Variant& variant, const Tolerance& tolerance,
                                    Duration timeout);

}  // namespace clkiln
