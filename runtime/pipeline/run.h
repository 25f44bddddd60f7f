// The one path from a request to its result, for the layer, the command and the worker alike.
#pragma once

#include "runtime/pipeline/runtime.h"

namespace clkiln {

/// Loads the result if the cache holds it, and otherwise compiles and stores it. After any trouble of ours, the driver
/// gets the plain call. Throws only if that cannot be made either.
BuildResult run(Runtime& runtime, const BuildRequest& request);

}  // namespace clkiln
