#pragma once

#include "runtime/drivers/driver_row.h"

namespace clkiln {

/// It also describes IGC where that compiles without a driver, and what other drivers use of this one.
extern const DriverRow intel_gpu_row;

}  // namespace clkiln
