// Compares our call of IGC with the driver's own, on the same sources.
#pragma once

#include "runtime/compiler_interface/verdict.h"
#include "runtime/program/runtime.h"

namespace clkiln {

Verdict probe(Runtime& runtime, const Device& device);

}  // namespace clkiln
