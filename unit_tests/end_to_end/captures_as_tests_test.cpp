// Captures that follow a source tree, and `clkiln test`.
#include "unit_tests/support/with_captures.h"

namespace clkiln {
namespace {

const std::string helper = "#include \"ide.h\"\nint twice(int x) { return 2 * x; }\n";
const std::string kernel = R"(// The kernel.
#include "step.h"
kernel void k(global int* out, global const int* in, local int* tile) {
  const size_t i = get_global_id(0);
  out[i] = twice(in[i]) + STEP;
}
)";

/// The application joins two files, of which one includes a third.
class CapturesAsTests : public WithCaptures<Machine> {
 protected:
  void SetUp() override {
    Machine::SetUp();
    if (IsSkipped()) return;
    write("my tree/helper.cl", helper);
    write("my tree/k.cl", kernel);
    write("my tree/inc/step.h", "#define STEP 1\n");
    execute({"ln", "-s", "my tree/inc", "inc"});
    write("joined.txt", "-I inc\nmy tree/helper.cl\nmy tree/k.cl\n");
    const Ran ran = capture(launching({"joined"}), {"--source-tree", "my tree", "--capture-launch", "1-2"});
    ASSERT_THAT(list_folder("my captures"), ElementsAre("k-1", "k-2")) << ran.errors;
  }
  Ran test(const Strings& options = {}) { return clkiln(joined({"test", "my captures"}, options)); }
  static void edit_kernel(const std::string& from, const std::string& to) {
    write("my tree/k.cl", replace_all(kernel, from, to));
  }
};

TEST_F(CapturesAsTests, AnEditToAnyOfTheFilesFailsThemUntilItIsAccepted) {
  EXPECT_THAT(test().output, HasSubstr("2 passed, 0 failed"));
  write("my tree/k.cl", "\xef\xbb\xbf" + replace_all(kernel, "\n", "\r\n"));
  write("my tree/helper.cl", replace_all(helper, "2 * x", "x + x"));
  EXPECT_EQ(test().status, 0);
  write("my tree/helper.cl", replace_all(helper, "2 * x", "3 * x"));
  EXPECT_THAT(test().output, AllOf(HasSubstr("FAILED  my captures/k-1: out: 1023 of 1024"), HasSubstr("2 failed")));
  write("my tree/helper.cl", helper);
  write("my tree/inc/step.h", "#include \"new.h\"\n");
  write("my tree/inc/new.h", "#define STEP 2\n");
  EXPECT_EQ(test().status, 1);
  EXPECT_EQ(test({"--absolute", "out=1"}).status, 0);
  EXPECT_THAT(test({"--accept"}).output, HasSubstr("k-2: accepted"));
  // As in a fresh clone.
  make_folders("clone");
  execute({"mv", "my tree", "my captures", "clone"});
  EXPECT_EQ(clkiln({"test", "clone"}).status, 0);
  write("clone/my tree/inc/new.h", "#define STEP 1\n");
  EXPECT_EQ(clkiln({"test", "clone"}).status, 1);
  EXPECT_EQ(clkiln({"test", "clone", "--absolute=1", "--save-tolerances"}).status, 0);
  EXPECT_EQ(clkiln({"test", "clone"}).status, 0);
}

TEST_F(CapturesAsTests, ErrorsFindingsAndGdbNameTheUsersFileAndLine) {
  edit_kernel("+ STEP", "+ missing");
  EXPECT_THAT(test().output, HasSubstr("my tree/k.cl:5:"));
  NEEDS(!lacks("gdb") && !lacks("oclgrind"), "gdb and Oclgrind");
  edit_kernel("out[i]", "out[i + 1]");
  EXPECT_THAT(replay("k-1", {"--check"}).output, StartsWith(real_path(path("my tree/k.cl")) + ":5: Invalid write"));
#ifndef CLKILN_SANITIZED
  EXPECT_THAT(clkiln({"debug", "-batch", "my captures/k-1"}).output, HasSubstr("my tree/k.cl:4"));
#endif
}

TEST_F(CapturesAsTests, TheRestRunsAfterACrashAHangADamagedCaptureAndAMissingFile) {
  for (const char* name : {"k-3", "k-4"}) execute({"cp", "-r", "my captures/k-1", path_from("my captures", name)});
  write("my captures/k-3/launch.json", "{ <");
  write("my captures/k-4/launch.json", replace_all(read_file("my captures/k-4/launch.json"), "helper.cl", "gone.cl"));
  write("my captures/k-2/launch.json",
        replace_all(read_file("my captures/k-2/launch.json"), "texts_from", "none_from"));
  edit_kernel("  out[i] =", "  *(global volatile int*)8 = 1;\n  out[i] =");
  const Ran ran = test({"--junit", "results.xml"});
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.output, AllOf(HasSubstr("k-3/launch.json"), HasSubstr("gone.cl is no longer in the source tree"),
                                HasSubstr("k-1: it has crashed"), HasSubstr("ok      my captures/k-2")));
  NEEDS(!lacks("python3"), "Python");
  EXPECT_EQ(execute({"python3", "-c",
                     "import xml.etree.ElementTree as x; t = x.parse('results.xml'); "
                     "print(len(t.findall('.//testcase')), len(t.findall('.//failure')))"})
                .output,
            "4 3\n");
  edit_kernel("  out[i] =", "  while (((global volatile int*)in)[0] == 0) {}\n  out[i] =");
  EXPECT_THAT(clkiln({"test", "my captures/k-1", "--timeout=4s"}).output, HasSubstr("0 passed, 1 failed"));
  EXPECT_THAT(clkiln({"test", "my tree"}).errors, HasSubstr("my tree: there is no capture"));
}

TEST_F(CapturesAsTests, CTestFindsAKernelThatDoesAThousandTimesTheWork) {
  write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\nfind_package(clkiln REQUIRED)\nenable_testing()\n"
        "clkiln_add_test(NAME kernels CAPTURES \"my captures/k-1\" MAX_SLOWDOWN 50 JUNIT k.xml)\n");
  ASSERT_EQ(execute({"cmake", "-B", "out", "-DCMAKE_PREFIX_PATH=" BUILD_FOLDER}).status, 0);
  EXPECT_EQ(execute({"ctest", "--test-dir", "out"}).status, 0);
  edit_kernel("  out[i] =", "  for (volatile int j = 0; j < 20000; ++j) {}\n  out[i] =");
  EXPECT_NE(execute({"ctest", "--test-dir", "out"}).status, 0);
  EXPECT_THAT(read_file("out/k.xml"), HasSubstr("% slower"));
}

TEST_F(CapturesAsTests, WatchReplaysOnEachSave) {
  const char* script = R"sh("$0" replay "my captures/k-1" --rounds=1 --watch > log 2>&1 &
replayed() { until [ "$(grep -c 'next save' log)" -ge $1 ]; do sleep 0.05; done; }
replayed 1; echo '#define STEP 2' > inc/step.h; replayed 2; kill $!; cat log)sh";
  EXPECT_THAT(execute({"sh", "-c", script, clkiln_path}).output,
              testing::ContainsRegex("out +equal +equal.*out +equal +1024 of 1024 differ"));
}

}  // namespace
}  // namespace clkiln
