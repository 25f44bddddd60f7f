// Lines of ours in somebody else's file. Their marks tell what it takes to leave things as they were.
#pragma once

#include "runtime/support/text.h"

namespace clkiln {

/// Puts `lines` at the end of the file, or in the place of ours. Returns whether that has changed it.
bool put_marked_lines(const std::string& path, const std::string& lines);
/// Also removes the file and the folders that were made for them, if nothing else is in those. Returns whether there
/// were any.
bool remove_marked_lines(const std::string& path);

}  // namespace clkiln
