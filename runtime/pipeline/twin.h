// The twin is the second program, which holds the code whenever that does not come from building the application's own.
#pragma once

#include "runtime/cache/store/entry.h"

namespace clkiln {

/// What a twin holds for one device.
struct TwinPart {
  cl_device_id device;
  Record record;
  /// The effective options of the step that made the binary. Some act when it is loaded, or when its kernels run.
  const char* options;
  bool executable;
};

/// Null if the driver refuses the binaries.
OwnedProgram load_twin(const Dispatch& cl, const DriverRow& row, cl_context context,
                       const std::vector<TwinPart>& parts);

}  // namespace clkiln
