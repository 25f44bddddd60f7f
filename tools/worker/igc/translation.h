// Calling the Intel Graphics Compiler as the driver does. It can crash or exit, so only the worker loads it.
#pragma once

#include "runtime/compiler_interface/igc/igc_compiler.h"

namespace clkiln {

IgcReply run_igc(const IgcRequest& request);

}  // namespace clkiln
