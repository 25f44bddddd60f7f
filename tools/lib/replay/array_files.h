// NumPy's files of one array: `.npy`, and `.npz`, which is that in a zip archive.
#pragma once

#include "tools/lib/replay/arrays.h"

namespace clkiln {

/// Either kind. Throws Error, naming the file.
TypedArray read_array(const std::string& path);
/// As `.npz`. Equal arrays give equal files. The file is read-only, since it may get further names.
void write_array(const std::string& path, const TypedArray& array);

}  // namespace clkiln
