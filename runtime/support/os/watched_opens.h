// Lets us see which files one library opens, and hand it others in their place.
#pragma once

#include <optional>

#include "runtime/support/text.h"

namespace clkiln {

/// Runs on the library's own threads. For a file that is only read, it may give the content that is to stand in.
using OpenWatcher = std::optional<std::string> (*)(std::string_view path, bool only_reads);

/// `library` must be loaded. A process has one watcher for all libraries. Throws Error if nothing can be changed.
void watch_opens(const std::string& library, OpenWatcher watcher);

}  // namespace clkiln
