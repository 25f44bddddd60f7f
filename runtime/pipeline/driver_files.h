// For a driver that looks for files of its own cache already while it builds, as Mesa does.
#pragma once

#include "runtime/pipeline/keyed_request.h"

namespace clkiln {

/// What the step's lookups are to be charged to. Null on any other driver.
std::shared_ptr<ProgramFiles> watch_driver_files(Runtime& runtime, const KeyedRequest& keyed, Event& event);
/// After a step that has succeeded.
void follow_driver_files(Runtime& runtime, const KeyedRequest& keyed, const Event& event);

}  // namespace clkiln
