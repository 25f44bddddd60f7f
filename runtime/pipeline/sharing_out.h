// What a miss hands to other processes: the programs that may come next, its own, and the code for its launches.
#pragma once

#include "runtime/cache/store/claim.h"
#include "runtime/pipeline/keyed_request.h"

namespace clkiln {

/// Whether the settings let workers build for this step, and they would make what it makes.
bool may_have_workers(const Runtime& runtime, const KeyedRequest& keyed);

/// Adds the step to the application's trail. For a miss, guesses then start.
void leave_trail(Runtime& runtime, const KeyedRequest& keyed, const Event& event);

/// Has a worker compile, if this thread would queue behind others in the driver or would have to start its compiler
/// first. Returns the result if the entry could then be loaded.
std::optional<BuildResult> build_in_worker(Runtime& runtime, const KeyedRequest& keyed, const SideBuilds::Turn& turn,
                                           std::optional<Claim>& claim, Event& event);
/// Call it when this process's driver has carried out the step.
void note_own_compile(Runtime& runtime, const KeyedRequest& keyed);

/// Has workers compile the changed kernels of `entry` for the launches that they had `before`.
void offer_known_launches(Runtime& runtime, const KeyedRequest& keyed, size_t index, const Entry& entry,
                          const Entry& before);

}  // namespace clkiln
