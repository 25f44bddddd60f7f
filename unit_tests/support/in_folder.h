// A fixture that runs each test in an empty working folder of its own.
#pragma once

#include <gmock/gmock.h>

#include "runtime/support/os/files.h"

namespace clkiln {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

class InFolder : public testing::Test {
 protected:
  InFolder();
  ~InFolder() override;

  /// Makes the folders above `path`.
  static void write(const std::string& path, std::string_view content);
  std::string path(std::string_view name) const { return fmt::format("{}/{}", folder_.path(), name); }
  /// Until the test ends. An empty value unsets it.
  void set_variable(const std::string& name, const std::string& value);

 private:
  const TemporaryFolder folder_;
  std::map<std::string, std::string> earlier_;
};

/// The text of the Error that `action` throws; empty if it throws none.
std::string error_of(const std::function<void()>& action);

}  // namespace clkiln
