// The command's part of `run --capture`: it gives the layer a folder, and afterwards makes captures of what is in that.
#pragma once

#include "runtime/capture/staged_launch.h"

namespace clkiln {

class CaptureCollector {
 public:
  /// Makes `folder` if it is missing. Throws Error if nothing can be written there.
  CaptureCollector(const std::string& folder, const CaptureOrder& order);

  /// For the application.
  Strings variables() const;
  /// Returns the folders of the new captures, and warns of each launch that gives none.
  Strings collect() const;

 private:
  const std::string folder_;
  const TemporaryFolder staging_;
};

}  // namespace clkiln
