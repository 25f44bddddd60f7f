// Learns how NVIDIA's driver calls its compiler for a device, and compares our calls with that.
#pragma once

#include "runtime/pipeline/runtime.h"

namespace clkiln::nvidia {

/// Throws NotNow if it gets no context, or as a guest should take none.
ProbeResult probe(Runtime& runtime, const Device& device, bool is_guest);

}  // namespace clkiln::nvidia
