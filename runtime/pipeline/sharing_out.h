// What a miss hands to other processes: the programs that may come next, and its own.
#pragma once

#include "runtime/pipeline/keyed_request.h"

namespace clkiln {

/// Whether the settings let workers build for this step, and they would make what it makes.
bool may_have_workers(const Runtime& runtime, const KeyedRequest& keyed);

/// Adds the step to the application's trail. For a miss, guesses then start.
void leave_trail(Runtime& runtime, const KeyedRequest& keyed, const std::optional<BuildResult>& loaded,
                 const Event& event);

/// Has a worker compile, if this thread would queue behind others in the driver or would have to start its compiler
/// first. Returns the result if the entry could then be loaded.
std::optional<BuildResult> build_in_worker(Runtime& runtime, const KeyedRequest& keyed, const SideBuilds::Turn& turn,
                                           Search& search, Event& event);
/// Call it when this process's driver has carried out the step.
void note_own_compile(Runtime& runtime, const KeyedRequest& keyed);

}  // namespace clkiln
