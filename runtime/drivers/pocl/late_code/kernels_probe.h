// Whether a driver really gives a kernel the same code, whatever other kernels its program has.
#pragma once

#include "runtime/pipeline/runtime.h"

namespace clkiln {

struct KernelsResult {
  static constexpr std::string_view kind = "APRT";
  bool are_apart = false;
  CLKILN_FIELDS(are_apart)
};

/// A version that our tests have not run is tried once for each cache, in this process.
bool compiles_kernels_apart(Runtime& runtime, cl_context context, const Device& device);

}  // namespace clkiln
