// Whoever asks for the binary of a lean entry gets all that the driver would have put into it.
#pragma once

#include "runtime/pipeline/runtime.h"

namespace clkiln {

class FullBinary {
 public:
  struct Origin {
    cl_context context = nullptr;
    Device device;
    Record lean;
    std::shared_ptr<const Recipe> recipe;
    std::shared_ptr<PieceShelf> shelf;
    /// Its step may be seen by other processes, and they can add to its shelf.
    bool may_be_shared_out = false;
  };
  FullBinary(Runtime& runtime, Origin origin) : runtime_(runtime), origin_(std::move(origin)) {}

  /// The first call compiles the pieces that are missing, together with workers. If that fails, it is the lean binary,
  /// which also works.
  const std::string& bytes();
  const Entry& lean() const { return *origin_.lean; }

 private:
  DriverFiles compile(const Strings& launches) const;
  Event new_event() const;

  Runtime& runtime_;
  const Origin origin_;
  std::once_flag made_;
  std::string bytes_;
};

}  // namespace clkiln
