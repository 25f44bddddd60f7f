// An application that asks for the binary of a lean entry gets all that the driver would have put into it.
#pragma once

#include "runtime/pipeline/runtime.h"

namespace clkiln {

class FullBinary {
 public:
  FullBinary(Runtime& runtime, cl_context context, Device device, Record lean, std::shared_ptr<const Recipe> recipe)
      : runtime_(runtime),
        context_(context),
        device_(std::move(device)),
        lean_(std::move(lean)),
        recipe_(std::move(recipe)) {}

  /// The first call compiles, and stores the entry anew. If that fails, it is the lean binary, which also works.
  const std::string& bytes();
  const Entry& lean() const { return *lean_; }

 private:
  Runtime& runtime_;
  cl_context context_;
  const Device device_;
  const Record lean_;
  const std::shared_ptr<const Recipe> recipe_;
  std::once_flag made_;
  Entry full_;
};

}  // namespace clkiln
