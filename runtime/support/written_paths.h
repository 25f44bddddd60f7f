// Paths as people write them in settings.
#pragma once

#include "runtime/support/text.h"

namespace clkiln {

/// The XDG folder named by `name`; empty if there is neither it nor a home.
std::string xdg_folder(const std::string& name, std::string_view under_home);
/// Absolute, and with its variables expanded. Throws Error if one is not set.
std::string parse_path(const std::string& text);
/// The text that stands for exactly this path.
inline std::string as_written_path(const std::string& path) { return replace_all(path, "$", "$$"); }

}  // namespace clkiln
