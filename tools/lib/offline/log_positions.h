// Some drivers' logs ignore #line.
#pragma once

#include "runtime/model/recipe.h"

namespace clkiln {

/// `log`, with each `name:LINE` changed to the file and line that the source's #line directives give.
std::string with_file_names(std::string log, const Recipe& recipe, std::string_view name);

}  // namespace clkiln
