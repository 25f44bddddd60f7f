// A program keeps the code that it has, also where no later compile can read the headers as they were.
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

class CatchingUp : public OnEachDriver {
 protected:
  void SetUp() override {
    OnEachDriver::SetUp();
    // With its own cache, bare Mesa misses an edit to a header, which is nothing to measure against.
    variables_.emplace_back("MESA_SHADER_CACHE_DISABLE=true");
  }
  struct Header {
    std::string file;
    std::string source;
    std::string options;
  };
  /// In the working folder, named by its whole path, and with its path in the code.
  std::vector<Header> headers_without_a_copy() const {
    return {{"v.h", includes_v, ""},
            {"whole/v.h", fmt::format("#include \"{}\"\n{}", path("whole/v.h"), writes_v), ""},
            {"named/w.h", "#include \"w.h\"\nkernel void k(global int* out) { *out = V + size; }", "-I named"}};
  }
  static Strings edit(const Header& header, int value) {
    return {"write", header.file, fmt::format("#define V {}\nenum {{ size = sizeof __FILE__ }};\n", value)};
  }
};
ON_EACH_DRIVER(CatchingUp);

TEST_P(CatchingUp, ARebuildForOneDeviceLeavesTheOtherItsCode) {
  variables_ = joined(variables_, driver().two_devices);
  const Strings context = driver().two_devices.empty() ? Strings{"sub-devices", "2"} : Strings{"context", "2"};
  if (bare(application({context})).output == "absent\n") GTEST_SKIP() << "this driver has one device";
  Script script;
  for (const Header& header : headers_without_a_copy()) {
    script.insert(script.end(), {context,
                                 edit(header, 1),
                                 {"source", "p", header.source},
                                 {"build", "p", header.options},
                                 edit(header, 2),
                                 {"devices", "1"},
                                 {"build", "p", header.options + " -DX"},
                                 {"run-everywhere", "p"},
                                 {"run-binaries", "p"}});
  }
  expect_same_or_skip(Hits::where_possible, script);
}

TEST_P(CatchingUp, ARebuildThatFailsOnOneDeviceLeavesTheOtherItsCode) {
  variables_ = joined(variables_, driver().two_devices);
  if (driver().two_devices.empty()) GTEST_SKIP() << "this driver has one device";
  expect_same_or_skip(Hits::where_possible, {{"context", "2"},
                                             {"write", "v.h", "#define V 1"},
                                             {"source", "p", includes_v},
                                             {"build", "p", ""},
                                             {"remove", "v.h"},
                                             {"devices", "0"},
                                             {"build", "p", "-DX"},
                                             {"run", "p"},
                                             {"run-binaries", "p"}});
}

TEST_P(CatchingUp, ADeviceWhoseRebuildFailsNeverGivesTheBinaryOfAnother) {
  variables_ = joined(variables_, driver().two_devices);
  if (driver().two_devices.empty()) GTEST_SKIP() << "this driver has one device";
  const std::string options = "-Ix-cl-mad-enable";  // drivers find the option in it, so no copy can have another name
  expect_same_or_skip(Hits::where_possible, {{"context", "2"},
                                             {"write", "x-cl-mad-enable/v.h", "#define V 1"},
                                             {"source", "p", includes_v},
                                             {"build", "p", options},
                                             {"write", "x-cl-mad-enable/v.h", "#define V 2"},
                                             {"devices", "0"},
                                             {"build", "p", options},
                                             {"remove", "x-cl-mad-enable/v.h"},
                                             {"build", "p", options + " -DX"},
                                             {"save", "p", "p.bin"},
                                             {"load", "q", "p.bin"},
                                             {"build", "q", ""},
                                             {"run", "q"}});
}

TEST_P(CatchingUp, AFailureOnOneSubDeviceLeavesTheBinariesAsItDoesBare) {
  if (bare(application({{"sub-devices", "2"}})).output == "absent\n") GTEST_SKIP() << "this driver has no sub-devices";
  expect_same_or_skip(Hits::some, {{"sub-devices", "2"},
                                   {"write", "inc/v.h", "#define V 1"},
                                   {"source", "p", includes_v},
                                   {"build", "p", "-I inc"},
                                   {"write", "inc/v.h", "#define V 2"},
                                   {"devices", "0"},
                                   {"build", "p", "-no-such-option"},
                                   {"run-binaries", "p"}});
}

TEST_P(CatchingUp, ACompileLeavesTheKernelsOfTheBuildBefore) {
  expect_same_or_skip(Hits::where_possible, {{"write", "v.h", "#define V 1"},
                                             {"source", "p", includes_v},
                                             {"build", "p", ""},
                                             {"write", "v.h", "#define V 2"},
                                             {"compile", "p", ""},
                                             {"run", "p"}});
}

TEST_P(CatchingUp, TheLogOfACompileShowsNoWarningThatTheBuildBeforeLacked) {
  const Script script{{"write", "v.h", "#define V 1"}, {"source", "p", includes_v},
                      {"build", "p", "-I ."},          {"write", "v.h", "#warning later\n#define V 2"},
                      {"compile", "p", "-I ."},        {"queries", "p"}};
  const auto warnings_in = [](const Ran& ran) { return split(replace_all(ran.output, "later", "\1"), "\1").size(); };
  const size_t expected = warnings_in(bare(application(script)));
  EXPECT_EQ(warnings_in(layered(script)), expected);
  EXPECT_EQ(warnings_in(layered(script)), expected);
  EXPECT_GE(counters().hits, 1);
}

TEST_P(CatchingUp, ARebuildFailsWhenItsHeaderHasGone) {
  expect_same_or_skip(Hits::where_possible, {{"write", "v.h", "#define V 1"},
                                             {"source", "p", includes_v},
                                             {"build", "p", ""},
                                             {"remove", "v.h"},
                                             {"build", "p", ""},
                                             {"run", "p"}});
}

TEST_P(CatchingUp, ALinkAndItsRebuildTakeTheObjectAsItWasCompiled) {
  Script script;
  for (const Header& header : headers_without_a_copy()) {
    script.insert(script.end(), {edit(header, 1),
                                 {"source", "a", header.source},
                                 {"compile", "a", header.options},
                                 {"link", "p", "", "a"},
                                 edit(header, 2),
                                 {"link", "q", "", "a"},
                                 {"run", "q"},
                                 {"link", "r", "-create-library", "a"},
                                 {"link", "r", "", "r"},
                                 {"all-kernels", "r"},
                                 {"run", "r"},
                                 {"build", "p", ""},
                                 {"run", "p"}});
  }
  expect_same(Hits::where_possible, script);
}

TEST_P(CatchingUp, ACacheThatIsOnlyReadNeedsNoKeptHeader) {
  Script script{
      {"write", "inc/v.h", "#define V 1"}, {"source", "a", includes_v}, {"compile", "a", "-I inc -cl-kernel-arg-info"}};
  layered(script);
  remove_tree(cache().path(Part::headers));
  script.insert(script.end(),
                {{"write", "inc/v.h", "#define V 2"}, {"link", "p", "", "a"}, {"all-kernels", "p"}, {"run", "p"}});
  EXPECT_EQ(layered(script, {"CLKILN_MODE=readonly"}).output, bare(application(script)).output);
  EXPECT_EQ(counters().hits, 1);
}

TEST_P(CatchingUp, AHeaderThatNowNeedsAnOptionFailsNoRebuildThatHasIt) {
  expect_same_or_skip(Hits::where_possible, {{"write", "v.h", "#define V 1"},
                                             {"source", "p", includes_v},
                                             {"build", "p", ""},
                                             {"write", "v.h", "#define V W"},
                                             {"build", "p", "-DW=2 -cl-uniform-work-group-size"},
                                             {"run", "p"},
                                             {"compile", "p", "-DW=3"},
                                             {"run", "p"}});
}

}  // namespace
}  // namespace clkiln
