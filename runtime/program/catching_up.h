// Some calls need a program that the driver has really compiled, where a hit has only loaded one.
#pragma once

#include "runtime/pipeline/runtime.h"
#include "runtime/program/device_code.h"
#include "runtime/program/program_history.h"

namespace clkiln {

/// What to do with a step whose headers or variables cannot be had as they were.
enum class InexactSteps {
  /// The real program still shows how the driver goes on from there.
  take,
  leave_out
};

/// Gives the real program the steps that it has not seen, and notes in `history` where its code may differ.
void catch_up(Runtime& runtime, ProgramHistory& history, cl_context context, cl_program handle, InexactSteps inexact);

/// A loaded object or library as a real compile makes it, since a link of loaded ones loses things.
class RealCompile {
 public:
  RealCompile(Runtime& runtime, cl_context context) : runtime_(runtime), context_(context) {}

  /// The first call that can compiles. Null if that would not give the same code as `codes` hold.
  cl_program program(const std::vector<DeviceCode>& codes);

 private:
  Runtime& runtime_;
  cl_context context_;
  std::mutex mutex_;
  OwnedProgram compiled_;
};

}  // namespace clkiln
