// Finds the entry for one device of a step: here or on the remote, under its key or under that of its normal form.
#pragma once

#include "runtime/pipeline/keyed_request.h"

namespace clkiln {

/// Nothing on a miss, after which this process has the claim, if it stores. The entry has the step's own options, but
/// may have another key.
std::optional<Entry> look_up(Runtime& runtime, const KeyedRequest& keyed, size_t index, Search& search, Event& event);

}  // namespace clkiln
