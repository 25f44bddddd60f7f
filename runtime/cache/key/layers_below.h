// The other layers that a step passes on its way from clkiln to the driver. They are part of the key.
#pragma once

#include <map>

#include "runtime/support/opencl.h"

namespace clkiln {

/// By exporting this name, a layer says that it never changes a program or a build.
inline constexpr const char* watching_layer_symbol = "clkiln_layer_only_watches";

class LayersBelow {
 public:
  LayersBelow() = default;
  /// Call it when the loader, which holds the address `in_loader`, offers `below`. Layers above are not loaded yet.
  LayersBelow(const Dispatch& below, const void* in_loader, const void* in_our_layer);

  /// A hash of their libraries, and of the variables whose names those hold. Empty if there is no layer.
  std::string fingerprint() const;

 private:
  bool may_read(std::string_view variable) const;

  std::string libraries_;
  /// Each text in them that could end in a variable's name, with its NUL.
  std::string names_;
  /// A file that a variable names counts by its content at the start, so a new log for each run keeps the key.
  std::map<std::string, std::string> files_;
};

}  // namespace clkiln
