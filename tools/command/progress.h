#pragma once

#include <functional>
#include <string>

namespace clkiln {

/// Draws a bar on standard error, if that is a terminal, and removes it once all is done.
std::function<void(size_t done, size_t total)> progress_bar(std::string title);

}  // namespace clkiln
