// For a driver whose binary is not machine code yet, so that it would compile that further at each hit.
#pragma once

#include "runtime/pipeline/keyed_request.h"

namespace clkiln {

/// Empty unless the shelf of the device at `index` has some.
std::string stored_machine_code(const KeyedRequest& keyed, size_t index);
/// Comes before the driver compiles, so that the probe for the machine code of a long compile runs beside it.
void start_probe_early(Runtime& runtime, const KeyedRequest& keyed, Event& event);
/// Unless that shelf has the piece for `entry`, a job makes it.
void seek_machine_code(Runtime& runtime, const KeyedRequest& keyed, size_t index, const Entry& entry, Event& event);

}  // namespace clkiln
