// A driver without build ids is told by hashes of its files, which can take a third as long as a compile. Where no
// entry can exist yet, the compile does not wait for them.
#pragma once

#include "runtime/build/keyed_request.h"

namespace clkiln {

/// For a request whose driver is provisional: gives `keyed` its real keys, and meanwhile compiles into `result` and
/// stores that, unless another process is at the same step.
void build_while_identifying(Runtime& runtime, KeyedRequest& keyed, std::optional<BuildResult>& result, Event& event);

}  // namespace clkiln
