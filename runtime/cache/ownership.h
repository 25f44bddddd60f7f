// cache_dir may point at a folder that holds other people's files too. We remove or replace a file only if both its
// name and its content show that we wrote it.
#pragma once

#include "runtime/cache/layout.h"

namespace clkiln {

/// Enough for listing and counting, which must not open each file.
bool has_our_name(Part part, const std::string& name);
/// Whether the file at `path` is one of those that we keep in `part`.
bool is_our_file(Part part, const std::string& path);

}  // namespace clkiln
