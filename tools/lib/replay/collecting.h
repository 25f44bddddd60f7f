// The command's part of `run --capture`: it gives the layer a folder, and afterwards makes captures of what is in that.
#pragma once

#include "instruments/capture/staged_launch.h"
#include "tools/lib/replay/tree/finding_parts.h"

namespace clkiln {

class CaptureCollector {
 public:
  /// Makes `folder` if it is missing. Throws Error if nothing can be written there. `tree` may be empty.
  CaptureCollector(const std::string& folder, const CaptureOrder& order, const std::string& tree);

  /// For the application.
  Strings variables() const;
  /// Returns the folders of the new captures, and warns of each launch that gives none.
  Strings collect();

 private:
  std::optional<SourceTree> tree_;
  const std::string folder_;
  const TemporaryFolder staging_;
};

}  // namespace clkiln
