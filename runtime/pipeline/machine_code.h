// For a driver whose binary is not machine code yet, so that it would compile that further at each hit.
#pragma once

#include "runtime/pipeline/runtime.h"

namespace clkiln {

/// Gives `entry` the code that the driver has just made of its binary, if it has left any in its own cache.
void take_own_machine_code(const BuildRequest& request, Entry& entry);
/// Has a job make it, unless it is settled.
void spool_machine_code(Runtime& runtime, const BuildRequest& request, const Entry& entry, Event& event);
/// After a hit: the first of those two that works.
void seek_machine_code(Runtime& runtime, const BuildRequest& request, const Entry& entry, Event& event);

}  // namespace clkiln
