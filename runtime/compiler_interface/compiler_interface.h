// What turns a request into code. `choose_back_end` knows the implementations, and picks one for each step that the
// cache cannot serve. `run` calls that one through this interface, and falls back on the driver's.
#pragma once

#include "runtime/compiler_interface/build_request.h"
#include "runtime/compiler_interface/build_result.h"

namespace clkiln {

class CompilerInterface {
 public:
  virtual ~CompilerInterface() = default;
  /// Returns when the step has ended, and never calls the application. A source that does not compile is a result.
  /// Throws Error for trouble of the back end's own.
  virtual BuildResult compile(const BuildRequest& request) = 0;
};

}  // namespace clkiln
