#pragma once

#include "tools/lib/replay/rig.h"

namespace clkiln {

/// Builds the capture's program with argument info.  The fields are empty if the driver has none even then.
std::vector<Declaration> declarations_of(const Dispatch& cl, cl_context context, cl_device_id device,
                                         const Capture& capture);

}  // namespace clkiln
