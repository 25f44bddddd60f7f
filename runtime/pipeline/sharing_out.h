// What a miss hands to other processes: the programs that may come next, and its own if the driver is busy.
#pragma once

#include "runtime/cache/store/claim.h"
#include "runtime/pipeline/keyed_request.h"

namespace clkiln {

/// Whether the settings let workers build for this step, and they would make what it makes.
bool may_have_workers(const Runtime& runtime, const KeyedRequest& keyed);

/// Adds the step to the application's trail. For a miss, guesses then start.
void leave_trail(Runtime& runtime, const KeyedRequest& keyed, const Event& event);

/// If this thread would only queue behind the others in the driver, it has a worker compile, and loads the entry.
std::optional<BuildResult> build_beside_others(Runtime& runtime, const KeyedRequest& keyed,
                                               const SideBuilds::Turn& turn, std::optional<Claim>& claim, Event& event);

}  // namespace clkiln
