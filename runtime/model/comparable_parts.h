#pragma once

#include <map>

#include "runtime/support/text.h"

namespace clkiln {

/// The pieces of a driver's binary that hold code or constants, by name. It leaves out those that only describe them,
/// such as options, symbols and debug data. A binary of no known format is one piece.
std::map<std::string, std::string> comparable_parts(std::string_view binary);

}  // namespace clkiln
