// What the settings change in a build before anything else happens: its options, and its source.
#pragma once

#include "runtime/pipeline/runtime.h"

namespace clkiln {

/// Applies the rules, takes an edited source from source_dir, and tells the debugger.
[[nodiscard]] BuildRequest rewritten(Runtime& runtime, const BuildRequest& request);

}  // namespace clkiln
