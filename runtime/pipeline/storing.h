// The step of a build that makes entries of its result, and leaves to the finisher what would cost the caller time.
#pragma once

#include "runtime/pipeline/keyed_request.h"

namespace clkiln {

/// Explains the miss, and stores `result` if it is certain to be that of its key. Otherwise it clears the digest of
/// its recipe, so that no link that takes it is stored either.
void store(Runtime& runtime, const KeyedRequest& keyed, BuildResult& result, Event& event);

/// Gives a successful `result` a record for each device, with its binary.
void complete_records(Runtime& runtime, const BuildRequest& request, BuildResult& result);

/// If the driver would have to compile the binary of `entry` further at each hit, adds the code that the driver has
/// just made of it, or else spools a job for that.
void seek_machine_code(Runtime& runtime, const BuildRequest& request, const Entry& entry, Event& event);

}  // namespace clkiln
