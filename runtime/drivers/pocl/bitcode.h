#pragma once

#include "runtime/support/text.h"

namespace clkiln::pocl {

/// `bitcode` in LLVM's text form. Throws Error if it has debug information, or if the PoCL at `library` has no LLVM
/// that we can call.
std::string text_of_bitcode(std::string_view bitcode, const std::string& library);

}  // namespace clkiln::pocl
