// Learning what NVIDIA's driver tells its compiler, by standing between the two. That changes the driver's table of
// imports, so only the probe's own process does it.
#pragma once

#include <functional>

#include "runtime/drivers/nvidia/compiler.h"

namespace clkiln::nvidia {

/// The last call of each stage that one step has made.
struct ObservedStep {
  /// Of the stage that makes PTX. There are none if the step has not reached it, or if any is not known.
  std::optional<decltype(Setup::properties)> properties;
  std::string options;
  /// The assembler's words before and after the PTX.
  Strings words_before;
  Strings words_after;
  std::string cubin;
};

/// Call it before the driver has made a context.
void stand_between(const std::string& driver_library);
/// What this thread does in `work`.
ObservedStep observe(const std::function<void()>& work);
/// Those that the driver has called. Throws Error if it has not called both.
Libraries observed_libraries();

}  // namespace clkiln::nvidia
