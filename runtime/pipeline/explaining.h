// The step of a build that says why it has missed.
#pragma once

#include "runtime/pipeline/keyed_request.h"

namespace clkiln {

/// Says that in `event`, and remembers the build for later ones. Returns the key of the program's build before this
/// one, if there was any.
CacheKey explain_miss(Runtime& runtime, const KeyedRequest& keyed, size_t missed, const BuildResult& result,
                      Event& event);

}  // namespace clkiln
