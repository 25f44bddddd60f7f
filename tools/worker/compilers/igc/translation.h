// Calling the Intel Graphics Compiler as the driver does.
#pragma once

#include "runtime/compiler_interface/helper_compiler.h"

namespace clkiln {

/// The binary holds `shown_options`. Throws Error if IGC does not start.
CompileReply run_igc(const CompileRequest& request, const std::string& shown_options);

}  // namespace clkiln
