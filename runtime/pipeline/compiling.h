// The step of a build that hands it to a back end.
#pragma once

#include "runtime/pipeline/keyed_request.h"

namespace clkiln {

/// Where another back end has trouble of its own, the driver compiles instead, unless the user has insisted on that
/// one.
[[nodiscard]] BuildResult compile(Runtime& runtime, const KeyedRequest& keyed, Search& search, Event& event);

}  // namespace clkiln
