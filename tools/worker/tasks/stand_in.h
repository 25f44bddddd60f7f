// Building for one of this machine's devices without loading its driver.
#pragma once

#include "tools/worker/tasks/tasks.h"

namespace clkiln {

struct StandIn {
  /// It has the keys of the real one.
  Device device;
  Target target;
  /// See GuessedStep.
  std::function<bool(Duration)> await_probe;
};

/// If no probe has run yet, one starts, and the target is the one that it is expected to find. Throws Error if a probe
/// has objected.
StandIn stand_in_for(const DeviceDescription& device, Runtime& runtime, const Assignment& assignment);

}  // namespace clkiln
