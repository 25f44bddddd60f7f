// One step on its way through NVIDIA's compiler.
#pragma once

#include "runtime/compiler_interface/helper_compiler.h"

namespace clkiln::nvidia {

/// It takes PTX for IL. Throws Error if the libraries cannot compile for the target.
CompileReply translate(const CompileRequest& request);

/// The assembler's `words`, with the one that shares its kernels among threads.
Strings on_threads(Strings words, unsigned count);

}  // namespace clkiln::nvidia
