// Edited sources, debug builds and reports, which few runs ask for. See instruments/debugger.
#pragma once

#include "runtime/compiler_interface/build_request.h"
#include "runtime/compiler_interface/build_result.h"

namespace clkiln {

struct Runtime;

class DebugSupport {
 public:
  virtual ~DebugSupport() = default;

  /// Before a step.
  virtual void rewrite_sources(Runtime& runtime, BuildRequest::Fields& request) = 0;
  /// After it, whether it hit or missed.
  virtual void tell_of(const Dispatch& cl, const BuildRequest& request, const BuildResult& result,
                       const Event& event) = 0;
  /// The process is ending, or its loader is.
  virtual void forget_devices() = 0;
};

}  // namespace clkiln
