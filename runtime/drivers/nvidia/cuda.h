// Turns PTX into machine code with NVIDIA's installed driver. Building this needs nothing of CUDA, and only the worker
// calls it.
#pragma once

#include "runtime/drivers/driver_row.h"

namespace clkiln {

/// Throws NotNow for a GPU in exclusive mode, which takes one process at a time, and that is to be the application.
std::string assemble_ptx(const Dispatch& cl, cl_device_id device, std::string_view ptx, const Recipe& recipe);
/// Whether the GPU may be shared, and three quarters of its memory are free.
bool has_room_for_context(const Dispatch& cl, cl_device_id device);

}  // namespace clkiln
