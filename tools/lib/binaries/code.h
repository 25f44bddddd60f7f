// A piece of a driver's binary that a disassembler can read.
#pragma once

#include "runtime/support/text.h"

namespace clkiln {

struct Code {
  enum class Form { host, amd_gpu, intel_gpu, ptx, cubin, spirv };

  Form form = Form::host;
  std::string bytes;
  /// Empty if it holds all kernels.
  std::string kernel;
  /// What it is for, where the form does not tell all: a GPU, or a shape of launch.
  std::string variant;
};

using Codes = std::vector<Code>;

}  // namespace clkiln
