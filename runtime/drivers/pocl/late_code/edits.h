// PoCL compiles each kernel by itself, so an edit costs only the kernels that it reaches.
#pragma once

#include "runtime/pipeline/keyed_request.h"

namespace clkiln::pocl {

/// None where that cannot be bounded. The pieces are then the entry's alone.
KernelFamilies kernel_families_of(Runtime& runtime, const KeyedRequest& keyed, size_t index, const Entry& entry);
/// Compares `entry` with that of the program's `earlier` build, and says in `event` which kernels have changed. If that
/// entry carries pieces, as one from the remote does, the shelf gets those of the other kernels. Returns that entry,
/// or null if it is gone.
Record meet_earlier_build(Runtime& runtime, const KeyedRequest& keyed, size_t index, const Entry& entry,
                          const CacheKey& earlier, Event& event);
/// Has workers compile the changed kernels of `entry` for the launches that they had `before`.
void offer_known_launches(Runtime& runtime, const KeyedRequest& keyed, size_t index, const Entry& entry,
                          const Entry& before);

}  // namespace clkiln::pocl
