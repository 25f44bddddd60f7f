// The step of a build that looks for its entries, and loads them.
#pragma once

#include "runtime/pipeline/keyed_request.h"

namespace clkiln {

/// Nothing unless all devices hit. On a miss it waits for another process that is building the same, or else takes the
/// claim.
[[nodiscard]] std::optional<BuildResult> load(Runtime& runtime, const KeyedRequest& keyed, Search& search,
                                              Event& event);

}  // namespace clkiln
