// PoCL's program binary is a copy of the program's folder in PoCL's own cache: some files, and then each kernel's.
#pragma once

#include <vector>

#include "runtime/drivers/driver_row.h"

namespace clkiln {

inline bool is_pocl_binary(std::string_view bytes) { return bytes.starts_with("poclbin"); }
/// Whether `path` is one such as /k/16-1-1-goffs0/k.so. Where PoCL 7.2 loads code without a linker, it ends in .so.o.
bool is_name_of_code(std::string_view path);
/// The middle of such a path.
std::string shape_of_code(std::string_view path);
/// The shape of the code for any launch.
inline constexpr std::string_view generic_shape = "0-0-0";
/// Throws Error unless the bitcode and all the code in `bytes` are whole.
void check_pocl_binary(std::string_view bytes);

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

  struct File {
    /// From the program's folder.
    std::string_view path;
    std::string_view bytes;
  };
  struct Kernel {
    /// All of its record between the sizes and the files.
    std::string_view description;
    std::string_view name;
    std::vector<File> files;

    bool has_code_for(std::string_view shape) const;
  };

  /// With the kernels and files that it has now.
  std::string write(const std::vector<File>& more_root_files = {}) const;
  /// Those of all kernels.
  std::vector<File> files() const;

  /// The program's folder in PoCL's cache.
  std::string folder;
  /// The linked bitcode, from which PoCL compiles for each launch.
  std::string_view bitcode;
  std::vector<Kernel> kernels;

 private:
  std::string_view head_;
  /// Where it starts, with its size.
  size_t last_root_entry_ = 0;
  std::string_view tail_;
};

}  // namespace clkiln
