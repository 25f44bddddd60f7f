// The standard error.
#pragma once

#include "runtime/support/os/file.h"

namespace clkiln {

/// One line on standard error, with the program's name in front.
void warn(std::string_view message) noexcept;
void write_standard_error(std::string_view bytes) noexcept;

}  // namespace clkiln
