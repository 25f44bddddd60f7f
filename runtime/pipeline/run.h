// The one path from a request to its result, for the layer, the command and the worker alike.
#pragma once

#include "runtime/pipeline/runtime.h"

namespace clkiln {

/// Loads the result if the cache holds it, and otherwise compiles and stores it. Throws on trouble of ours.
[[nodiscard]] BuildResult run(Runtime& runtime, const BuildRequest& request);

/// For an application: after any trouble of ours, the driver gets the plain call. Throws only if that cannot be made
/// either.
[[nodiscard]] BuildResult run_or_forward(Runtime& runtime, const BuildRequest& request);

/// For a rebuild, which a new program is to stand in for. Nothing unless that can be cached and succeeds, and then it
/// counts for nothing either.
[[nodiscard]] std::optional<BuildResult> run_on_new_program(Runtime& runtime, const BuildRequest& request);

}  // namespace clkiln
