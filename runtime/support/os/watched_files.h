// Lets us see what one library does with files. The library must be loaded, and stays changed for as long as it is. A
// process has one watcher of each kind, which runs on the library's own threads. Each throws Error if nothing can be
// changed.
#pragma once

#include <optional>

#include "runtime/support/text.h"

namespace clkiln {

/// For a file that is only read, it may give the content that is to stand in.
using OpenWatcher = std::optional<std::string> (*)(std::string_view path, bool only_reads);
void watch_opens(const std::string& library, OpenWatcher watcher);

using PathWatcher = void (*)(std::string_view path);
/// It is called before the library asks whether a file is there.
void watch_lookups(const std::string& library, PathWatcher watcher);
/// It is called after the library has given a file this name.
void watch_renames(const std::string& library, PathWatcher watcher);

}  // namespace clkiln
