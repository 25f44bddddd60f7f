// Calling the Intel Graphics Compiler as the driver does. It can crash or exit, so only the worker loads it.
#pragma once

#include "runtime/compiler_interface/igc_compiler.h"

namespace clkiln {

/// Any trouble, such as IGC not being installed, is in the reply's log.
IgcReply run_igc(const IgcRequest& request);

}  // namespace clkiln
