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

}  // namespace clkiln
