// Searching for a word wherever it may have been left.
#pragma once

#include "runtime/support/text.h"

namespace clkiln {

/// The names and the content of a file, or of all files below a folder, with all that is compressed in them unpacked.
std::string all_that_is_in(const std::string& path);

}  // namespace clkiln
