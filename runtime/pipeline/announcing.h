// The last step of a build: telling the debugger, the report folder and the journal.
#pragma once

#include "runtime/pipeline/runtime.h"

namespace clkiln {

/// That of a miss, until a later step says otherwise.
Event event_for(Runtime& runtime, const BuildRequest& request);

/// Completes `event`, and gives it to `result`.
void announce(Runtime& runtime, const BuildRequest& request, BuildResult& result, Event event) noexcept;

}  // namespace clkiln
