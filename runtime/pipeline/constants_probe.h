#pragma once

#include "runtime/pipeline/runtime.h"

namespace clkiln {

/// Whether this driver's binaries hold the values of specialisation constants. Those of Mesa 25.0 do not.
/// Three small builds find out, once for each build of a driver.
bool binaries_keep_constants(Runtime& runtime, cl_context context, const Device& device);

}  // namespace clkiln
