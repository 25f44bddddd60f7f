// Calling a vendor's compiler as its driver does. It can crash or exit, so only the worker loads one.
#pragma once

#include "runtime/compiler_interface/helper_compiler.h"

namespace clkiln {

/// With the compiler of the request's target, in this process.
CompileReply run_compiler(const CompileRequest& request);

}  // namespace clkiln
