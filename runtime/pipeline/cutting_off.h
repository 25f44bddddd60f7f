// The early cut-off: where a front end has made what it made for an earlier entry, the back end's work is taken from
// that. The front end has really run, so the log is true whatever the edit was.
#pragma once

#include "runtime/pipeline/keyed_request.h"

namespace clkiln {

inline constexpr std::string_view cut_off_reason = "the front end's output is what it was, so the back end did not run";

/// Of all that the back end of the device at `index` gets besides the front end's output.
std::string digest_of_back_end_inputs(const KeyedRequest& keyed, size_t index);
/// With what a back end of ours needs in order to look for such an entry.
BuildRequest with_back_end_inputs(const KeyedRequest& keyed, const BuildRequest& request);

// These two are for a driver that compiles each kernel by itself, after the build.

/// None where that cannot be bounded. The pieces are then the entry's alone.
KernelFamilies kernel_families_of(Runtime& runtime, const KeyedRequest& keyed, size_t index, const Entry& entry);
/// Compares `entry` with that of the program's `earlier` build, and says in `event` which kernels have changed. If that
/// entry carries pieces, as one from the remote does, the shelf gets those of the other kernels. Returns that entry,
/// or null if it is gone.
Record meet_earlier_build(Runtime& runtime, const KeyedRequest& keyed, size_t index, const Entry& entry,
                          const CacheKey& earlier, Event& event);

}  // namespace clkiln
