// PoCL's program binary is a copy of the program's folder in PoCL's own cache: some files, and then each kernel's.
#pragma once

#include <vector>

#include "runtime/support/text.h"

namespace clkiln {

/// If `bytes` are a binary of PoCL's in a version that we cannot read, a sentence that says so.
std::string unknown_pocl_version(std::string_view bytes);

/// Its views point into the bytes that it was read from.
class PoclBinary {
 public:
  /// Throws Error unless `bytes` are in a layout that we know.
  explicit PoclBinary(std::string_view bytes);

  struct CodeFile {
    /// From the program's folder, such as /k/16-1-1-goffs0/k.so.
    std::string path;
    std::string bytes;
  };
  struct Kernel {
    std::string_view record;
    /// The paths of the code that it holds.
    std::vector<std::string_view> paths;
    std::vector<CodeFile> added;
  };

  /// With what was added to its kernels.
  std::string write() const;

  /// The program's folder in PoCL's cache.
  std::string folder;
  std::vector<Kernel> kernels;

 private:
  std::string_view head_;
  std::string_view tail_;
};

}  // namespace clkiln
