// Turns builds into debug builds, and tells a debugger of each, whether it hit or missed. See instruments/debugger.
#pragma once

#include "runtime/compiler_interface/build_request.h"
#include "runtime/compiler_interface/build_result.h"

namespace clkiln {

class DebugSupport {
 public:
  virtual ~DebugSupport() = default;

  /// Loads the plug-in at the first call.
  virtual bool active() = 0;
  /// Adds the options of a debug build to `recipe`, and gives the debugger the source. `text` is empty unless that is
  /// OpenCL C. Returns the file name that the debugger chose, if the compiler can learn it only from the text.
  virtual std::string prepare(const Devices& devices, const std::string& text, Recipe& recipe, Strings& notes) = 0;
  /// Of an executable that was built or loaded.
  virtual void notify_kernels(const Dispatch& cl, const BuildRequest& request, const BuildResult& result) = 0;
  /// The process is ending, or its loader is.
  virtual void forget_devices() = 0;
};

}  // namespace clkiln
