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

struct CheckOptions {
  /// It runs only the first and the last work-group.
  bool is_quick = false;
  bool finds_uninitialised = false;
  Duration timeout{};
  /// Before a whole run: how long that is likely to take.
  std::function<void(Duration expected)> on_estimate;
  std::function<void(size_t done, size_t total)> on_progress;
};

/// Throws Error if Oclgrind is not installed.
CheckedReplay replay_under_oclgrind(const Capture& capture, const Variant& variant, const CheckOptions& options);

}  // namespace clkiln
