#pragma once

#include "runtime/support/opencl.h"

namespace clkiln::nvidia {

/// Whether the GPU may be shared, and half of its memory is free.
bool has_room_for_context(const Dispatch& cl, cl_device_id device);

}  // namespace clkiln::nvidia
