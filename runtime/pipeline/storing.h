// The step of a build that makes entries of its result, and leaves to the finisher what would cost the caller time.
#pragma once

#include "runtime/pipeline/keyed_request.h"

namespace clkiln {

/// Explains the miss, and stores `result` if it is certain to be that of its key. Otherwise it clears the digest of
/// its recipe, so that no link that takes it is stored either.
void store(Runtime& runtime, const KeyedRequest& keyed, size_t missed, BuildResult& result, Event& event);
/// What is left of that for an application which has loaded `result`, after a worker has compiled and stored for it.
void note_miss_of_worker(Runtime& runtime, const KeyedRequest& keyed, size_t missed, const BuildResult& result,
                         Event& event);

}  // namespace clkiln
