// Intel's offline compiler knows every GPU of its own release. We ask it for those, and then call IGC ourselves, since
// ocloc cannot do all steps as the driver does.
#pragma once

#include "tools/lib/machine/target_search.h"

namespace clkiln {

OclocReply ask_ocloc(const OclocRequest& request);

}  // namespace clkiln
