// The macros that a variant sets. One that never reaches the code would pass for a change that makes no difference.
#pragma once

#include "tools/lib/replay/capture.h"

namespace clkiln {

/// `text`, in which no #define or #undef concerns the macro `name` any longer. Each line keeps its number.
std::string without_definitions_of(std::string_view name, std::string text);

/// A sentence for each -D of `options` that may have no effect. `other_source` is a variant's file, or empty.
Strings doubts_about_macros(const Capture& capture, const std::string& other_source, const std::string& options);

}  // namespace clkiln
