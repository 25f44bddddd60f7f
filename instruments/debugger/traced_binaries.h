// Finds the source of a binary that an application has kept.
#pragma once

#include "runtime/pipeline/runtime.h"

namespace clkiln {

/// One build from source that gives what the binaries of `loaded` hold. Throws Error, saying why, if none is known.
Recipe source_of_binaries(Runtime& runtime, const Recipe& loaded);

}  // namespace clkiln
