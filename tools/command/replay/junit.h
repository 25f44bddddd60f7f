// The results of `clkiln test`, and their form for a CI service.
#pragma once

#include "runtime/support/text.h"

namespace clkiln {

struct TestResult {
  /// The capture's folder.
  std::string name;
  /// Empty if it has not come so far.
  std::string device;
  bool has_passed = false;
  /// One line.
  std::string remark;
  std::string details;
  Duration time{};
};

std::string as_junit(const std::vector<TestResult>& results);

}  // namespace clkiln
