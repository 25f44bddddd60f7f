// How much of a disk is left, and how much of that we leave to others.
#pragma once

#include "runtime/support/text.h"

namespace clkiln {

/// What a disk or a quota has of bytes, or of files.
struct Supply {
  uint64_t total = UINT64_MAX;
  uint64_t free = UINT64_MAX;
};

struct Disk {
  Supply bytes;
  Supply files;

  /// The one that holds `path`, as far as this user's quotas let them use it.
  static Disk holding(const std::string& path);

  /// What stays free for applications and their drivers: a tenth, within bounds.
  uint64_t reserved_bytes() const;
  uint64_t reserved_files() const;
  /// Whether that is still free after so many more bytes.
  bool has_room_for(uint64_t more) const;
  /// What would have to go until it is, with a quarter to spare. Zero if it is free now.
  uint64_t bytes_to_give_back() const;
  /// Such as "has only 2.0 MiB free".
  std::string shortage_in_words() const;
};

/// Those of the system's temporary folders whose disks have room for so many bytes.
Strings temporary_folders_with_room(uint64_t bytes);

}  // namespace clkiln
