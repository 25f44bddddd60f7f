// A binary that is costly to make, and that few applications ask for.
#pragma once

#include <functional>
#include <mutex>
#include "runtime/cache/store/entry.h"

namespace clkiln {

class LazyBinary {
 public:
  /// `stored` is the entry that it completes, if there is any.
  explicit LazyBinary(std::function<std::string()> make, Record stored = nullptr)
      : make_(std::move(make)), stored_(std::move(stored)) {}

  const std::string& bytes() {
    std::call_once(made_, [this] { bytes_ = make_(); });
    return bytes_;
  }
  const Entry& stored() const { return *stored_; }

 private:
  const std::function<std::string()> make_;
  const Record stored_;
  std::once_flag made_;
  std::string bytes_;
};

}  // namespace clkiln
