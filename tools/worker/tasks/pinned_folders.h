// The folders in which a job's driver keeps its files.
#pragma once

#include "runtime/jobs/job_environment.h"

namespace clkiln {

/// A batch job may delete its folders at any moment, and a driver would make them again. While this lives, the
/// process's variables name each one by a descriptor, in which nothing can be made once it is deleted, and name a
/// temporary folder in place of one that is gone already.
class PinnedFolders {
 public:
  explicit PinnedFolders(const Environment& environment);

  /// While this lives, the variables lead to an empty folder, so that the application's files stay untouched.
  class Detour {
   public:
    explicit Detour(const PinnedFolders& folders);
    Detour(const Detour&) = delete;
    Detour& operator=(const Detour&) = delete;
    ~Detour();

   private:
    const std::vector<File>& held_;
    const TemporaryFolder empty_;
    /// For each held descriptor, what it stood for before.
    std::vector<File> originals_;
  };

 private:
  std::vector<File> held_;
  std::optional<TemporaryFolder> substitute_;
};

}  // namespace clkiln
