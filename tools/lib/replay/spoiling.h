// An output may hold the answer before the launch, as after an earlier one. A variant that skips work would then pass.
// So what the original writes without reading is given other values first.
#pragma once

#include <functional>

#include "tools/lib/replay/arrays.h"

namespace clkiln {

struct SpoiledRun {
  /// What the argument holds afterwards.
  std::string content;
  /// Whether all outputs are what they are with the captured inputs.
  bool is_as_usual = false;
};

/// `before`, with as many elements spoiled as the original does not mind, or nothing if that is none. `usual` is what
/// the original leaves in this argument, and `launch` runs it with another content there.
std::optional<std::string> spoiled_input(const TypedArray& before, const std::string& usual,
                                         const std::function<SpoiledRun(const std::string&)>& launch);

}  // namespace clkiln
