// clLinkProgram, which makes a program instead of changing one.
#pragma once

#include "runtime/program/program.h"

namespace clkiln {

/// Nothing if the specification has the call refused, which is then the driver's to do.
std::optional<BuildResult> link(Runtime& runtime, cl_context context, const ApiArguments& arguments,
                                const std::vector<std::shared_ptr<Program>>& inputs);

}  // namespace clkiln
