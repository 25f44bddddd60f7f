// A file of Mesa's own cache.
#pragma once

#include "runtime/support/text.h"

namespace clkiln {

/// Such as "0a/1b2c…".
bool is_name_of_mesa_file(std::string_view name);
/// Throws Error unless its content has the checksum that it states.
void check_mesa_file(std::string_view bytes);

}  // namespace clkiln
