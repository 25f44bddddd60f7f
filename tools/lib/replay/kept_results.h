// The results of a sweep that has not ended, so that the same command can go on from there. They lie in the capture's
// folder.
#pragma once

#include "tools/lib/replay/experiment.h"

namespace clkiln {

class KeptResults {
 public:
  /// `sources` stands for the text of all files that the variants take from outside the capture.
  KeptResults(const Experiment::Setup& setup, const std::vector<Trial>& trials, const std::string& sources);

  /// Returns how many variants have got their result.
  size_t fill(std::vector<Trial>& trials) const;
  /// Warns once if the folder takes no file.
  void keep(const std::vector<Trial>& trials);
  void remove() const { remove_file(path_); }

 private:
  std::string path_;
  std::string identity_;
  bool has_failed_ = false;
};

}  // namespace clkiln
