// Lines of ours in somebody else's file. Their marks tell what it takes to leave things as they were.
#pragma once

#include <optional>

#include "tools/lib/machine/rewriting_files.h"

namespace clkiln {

/// The file as it would be with `lines` at its end, or in the place of ours.
FileText with_marked_lines(const std::string& path, const std::string& lines);

struct UnmarkedFile {
  FileText file;
  /// The file was made for our lines, and holds nothing else.
  bool is_left_over = false;
  size_t made_folders = 0;
};

/// The file as it would be without our lines. Nothing if it has none.
std::optional<UnmarkedFile> without_marked_lines(const std::string& path);

}  // namespace clkiln
