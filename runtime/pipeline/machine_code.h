// For a driver whose binary is not machine code yet, so that it would compile that further at each hit.
#pragma once

#include "runtime/pipeline/keyed_request.h"

namespace clkiln {

/// Empty unless the shelf of the device at `index` has some.
std::string stored_machine_code(const KeyedRequest& keyed, size_t index);
/// Unless that shelf has the piece for `entry`, a job makes it.
void seek_machine_code(Runtime& runtime, const KeyedRequest& keyed, size_t index, const Entry& entry, Event& event);

}  // namespace clkiln
