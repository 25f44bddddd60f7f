#pragma once

#include "runtime/drivers/pocl/kernel_inputs.h"

namespace clkiln::pocl {

/// `bitcode` in LLVM's text form, but for some tables that no kernel's step reads. Throws Error if it has debug
/// information, or if the PoCL at `library` has no LLVM that we can call.
std::string text_of_bitcode(std::string_view bitcode, const std::string& library, Optimiser optimiser);

}  // namespace clkiln::pocl
