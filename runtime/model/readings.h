// Drivers split an option string in different ways.
#pragma once

#include "runtime/model/options.h"

namespace clkiln {

using Reading = std::vector<Option>;

/// Each different list of options that a driver could find in `text`. The first is that of parse_options.
std::vector<Reading> readings_of_options(std::string_view text);
/// Each different value that a driver could make of `word`: some take the quotes out, and some leave them in.
Strings readings_of_value(const std::string& word);

}  // namespace clkiln
