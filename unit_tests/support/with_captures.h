// A fixture for tests that capture the launches of programs/launching_application.cpp.
#pragma once

#include "tools/lib/replay/capture.h"
#include "unit_tests/support/machine.h"

namespace clkiln {

template <typename Base>
class WithCaptures : public Base {
 protected:
  static Strings launching(const Strings& ways) {
    return Base::joined({BUILD_FOLDER "/bin/launching_application"}, ways);
  }
  Ran capture(const Strings& application, const Strings& options = {}) {
    return this->clkiln(Base::joined(Base::joined({"run", "--capture", "*", "--capture-dir", "my captures"}, options),
                                     Base::joined({"--"}, application)));
  }
  Ran replay(const std::string& name, const Strings& options = {}) {
    return this->clkiln(Base::joined({"replay", "my captures/" + name, "--rounds", "1"}, options));
  }
  void expect_equal(const std::string& name) {
    const Ran ran = replay(name);
    EXPECT_EQ(ran.status, 0) << name << ran.output << ran.errors;
    EXPECT_THAT(ran.output, HasSubstr(" equal\n"));
  }
  /// Returns the path of a copy of the plain kernel's source with that change.
  std::string edited(const std::string& from, const std::string& to) {
    const Capture captured = read_capture("my captures/scale-1");
    Base::write(
        "my edit.cl",
        "\xef\xbb\xbf" +
            replace_all(replace_all(read_file(captured.path_of(captured.program.source)), from, to), "\n", "\r\n"));
    return "my edit.cl";
  }
};

}  // namespace clkiln
