// The macros that a variant sets. One that never reaches the code would pass for a change that makes no difference.
#pragma once

#include "tools/lib/replay/variant.h"

namespace clkiln {

/// As a whole word.
bool names(std::string_view text, std::string_view name);

/// `text`, in which no #define or #undef concerns the macro `name` any longer. Each line keeps its number.
std::string without_definitions_of(std::string_view name, std::string text);

/// A sentence for each -D of the variant's that may have no effect. `expressions` are those that may use its macros.
Strings doubts_about_macros(const Capture& capture, const Variant& variant, const std::string& expressions);

}  // namespace clkiln
