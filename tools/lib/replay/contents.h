// The data of a capture: what its arguments held before and after the launch.
#pragma once

#include <map>

#include "tools/lib/replay/capture.h"

namespace clkiln {

/// The content of each argument that has one, and otherwise an empty array.
struct Contents {
  std::vector<TypedArray> before;
  std::vector<TypedArray> after;
};

/// Throws Error, naming the file, if one is damaged or disagrees with another.
Contents read_contents(const Capture& capture);

/// Paths, by the digests of their arrays.
using WrittenArrays = std::map<std::string, std::string>;

/// Writes each array once into the capture's folder, and gives the arguments the names of their files. One that
/// `earlier` has becomes a hard link to that. Returns the names.
WrittenArrays write_contents(Capture& capture, const Contents& contents, const WrittenArrays& earlier = {});

}  // namespace clkiln
