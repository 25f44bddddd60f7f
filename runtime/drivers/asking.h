// Asking a driver about a program, without a question that would end the process.
#pragma once

#include "runtime/drivers/driver_row.h"

namespace clkiln {

/// Safe on any driver, even for an executable without kernels.
Strings kernel_names(const Dispatch& cl, cl_program program);

/// The status, options, log and binary type.
AnswerSet build_answers(const Dispatch& cl, cl_program program, cl_device_id device);

/// Questions that would end the process on some drivers.
struct Care {
  /// Without this, the record holds only the kernels' names.
  bool make_kernels = true;
  bool list_kernels = true;
  bool name_no_kernels = false;
  bool make_kernels_of_objects = false;
  bool ask_for_constructors = false;
};
Care care_for(const QueryHazards& hazards, const Recipe& recipe);

/// Asks the driver everything about a program that has just been built.
ProgramAnswers record_answers(const Dispatch& cl, cl_program program, cl_device_id device, bool executable,
                              Care care = {});
/// The program's binary for each of `devices`, or an empty one. On some drivers this compiles every kernel.
Strings binaries_of(const Dispatch& cl, cl_program program, const DeviceIds& devices);

}  // namespace clkiln
