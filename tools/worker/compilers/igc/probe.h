// Learns how a driver calls IGC for a device, and compares our call with that.
#pragma once

#include "runtime/cache/key/identity.h"
#include "runtime/cache/store/probe_result.h"

namespace clkiln {

ProbeResult probe_igc(const Dispatch& cl, const Device& device);

}  // namespace clkiln
