#pragma once

#include "runtime/support/text.h"

namespace clkiln::pocl {

/// `bitcode` without the random name of the file that it was compiled from. Throws Error if the PoCL at `library` has
/// no LLVM that we can call.
std::string without_source_name(std::string_view bitcode, const std::string& library);

}  // namespace clkiln::pocl
