// The one home of what a program has for one of its devices. A step replaces those of the devices that it names.
#pragma once

#include "runtime/pipeline/late_code.h"
#include "runtime/pipeline/own_binaries.h"

namespace clkiln {

struct DeviceCode {
  cl_device_id device = nullptr;
  /// The driver's program that holds the code: the real program, or a twin.
  SharedProgram holder;
  /// The last step, if it succeeded.
  std::shared_ptr<const Recipe> recipe;
  /// Present if the holder cannot speak for that step.
  Record record;
  /// Answers of clGetProgramBuildInfo that the application's program would get wrong.
  AnswerSet answers;
  /// Under which the step is on record, if it is.
  CacheKey key;

  // What the application gets as the binary, where that is neither the record's nor the holder's.

  /// For a lean record, and for a holder that has given us a lean binary.
  std::shared_ptr<LazyBinary> full;
  /// For a step that an edit or `debug` has changed.
  std::shared_ptr<LazyBinary> unchanged;
  /// That of an earlier step, which the driver would still give, but which the holder does not have.
  std::shared_ptr<const std::string> earlier_binary;

  /// Null for code that no step of ours has made.
  std::shared_ptr<LateCode> late_code;
};

}  // namespace clkiln
