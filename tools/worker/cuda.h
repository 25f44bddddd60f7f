// Turns PTX into machine code with NVIDIA's installed driver. Building this needs nothing of CUDA.
#pragma once

#include "runtime/program/runtime.h"

namespace clkiln {

/// The GPU must not be touched: it takes one process at a time, and that is to be the application.
class GpuIsExclusive : public Error {
 public:
  using Error::Error;
};

/// Throws Error where the code might differ from the driver's own build of `recipe`.
std::string machine_code_for(const Dispatch& cl, const Device& device, const Entry& entry, const Recipe& recipe);

}  // namespace clkiln
