// PoCL's program binary is a copy of the program's folder in PoCL's own cache: some files, and then each kernel's.
#pragma once

#include <vector>

#include "runtime/drivers/driver_row.h"

namespace clkiln {

inline bool is_pocl_binary(std::string_view bytes) { return bytes.starts_with("poclbin"); }
/// The files of its kernels. A version that we cannot read is one part.
BinaryParts pocl_binary_parts(std::string_view bytes);
/// The library that it holds for each kernel and shape of launch.
Codes pocl_binary_code(std::string_view bytes);

/// If `bytes` are a binary of PoCL's in a version that we cannot read, a sentence that says so.
std::string unknown_pocl_version(std::string_view bytes);

/// Loading a binary fills PoCL's own cache, where a later build of the source finds the code, and would find no log.
/// This is `bytes` with `log` among its files, or nothing if it is no binary of PoCL's that we can read.
std::string pocl_binary_with_log(std::string_view bytes, const std::string& log);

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
    std::string_view name;
    /// The paths of the code that it holds.
    std::vector<std::string_view> paths;
    std::vector<CodeFile> added;
  };

  /// With what was added to its kernels.
  std::string write(const std::vector<CodeFile>& root_files = {}) const;

  /// The program's folder in PoCL's cache.
  std::string folder;
  /// The linked bitcode, from which PoCL compiles for each launch.
  std::string_view bitcode;
  std::vector<Kernel> kernels;
  /// The path and content of each file of a kernel.
  std::vector<std::pair<std::string_view, std::string_view>> files;

 private:
  std::string_view head_;
  /// Where it starts, with its size.
  size_t last_root_entry_ = 0;
  std::string_view tail_;
};

}  // namespace clkiln
