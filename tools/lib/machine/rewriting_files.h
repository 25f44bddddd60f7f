// Changing files that are somebody else's.
#pragma once

#include "runtime/support/text.h"

namespace clkiln {

struct FileText {
  std::string path;
  std::string text;
};

/// Makes the files and folders that are missing. The others keep their links, owner, group and rights. After an Error,
/// all is as it was.
void write_all_or_none(const std::vector<FileText>& files);

/// How many of the folders above `path` are missing.
size_t missing_folders_of(const std::string& path);
/// Removes the file, and those of the nearest `folders` folders above it that are then empty.
void remove_with_folders(std::string path, size_t folders);

}  // namespace clkiln
