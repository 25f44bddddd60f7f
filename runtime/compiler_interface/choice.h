// Which back end gets a step.
#pragma once

#include "runtime/compiler_interface/compiler_interface.h"
#include "runtime/compiler_interface/verdict.h"

namespace clkiln {

struct BackEnd {
  enum class Kind { driver, igc, none };
  Kind kind = Kind::driver;
  /// Why it is not IGC, where IGC was wanted.
  std::string reason;
};

/// Whether the choice can change the key, and so must be made before the cache is asked.
bool choice_shapes_key(const Order& order, CompilerChoice setting);

/// Gives `order` its targets if IGC is to build it. Waits for a probe only where the choice shapes the key.
BackEnd choose_back_end(Order& order, CompilerChoice setting, Verdicts& verdicts);

}  // namespace clkiln
