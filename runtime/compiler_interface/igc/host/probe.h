// Compares our call of IGC with the driver's own, on the same sources.
#pragma once

#include "runtime/cache/key/identity.h"
#include "runtime/cache/store/probe_result.h"

namespace clkiln {

ProbeResult probe(const Dispatch& cl, const Device& device);

}  // namespace clkiln
