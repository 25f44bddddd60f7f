// A descriptor that can be read once a folder has changed. Other hosts' writes do not show.
#pragma once

#include "runtime/support/os/file.h"

namespace clkiln {

class FolderWatch {
 public:
  FolderWatch();

  /// Forgets what has come so far. It then watches for new names in `parent`, and for files that are written or
  /// removed in those of `folders` that exist.
  void reset(const std::string& parent, const Strings& folders) const;
  int descriptor() const { return events_.descriptor(); }

 private:
  const File events_;
};

}  // namespace clkiln
