// clLinkProgram, which makes a program instead of changing one.
#pragma once

#include "runtime/program/program.h"

namespace clkiln {

struct Linked {
  cl_int code = CL_SUCCESS;
  /// Null if the driver made none. The caller owns the one reference to its handle.
  std::shared_ptr<Program> program;
  Notice notice;
};

/// Nothing if the specification has the call refused, which is then the driver's to do.
std::optional<Linked> link(Runtime& runtime, cl_context context, const Call& call,
                           const std::vector<std::shared_ptr<Program>>& inputs);

}  // namespace clkiln
