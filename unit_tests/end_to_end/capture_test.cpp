// run --capture, and replay.
#include <nlohmann/json.hpp>

#include "tools/lib/replay/array_files.h"
#include "tools/lib/replay/contents.h"
#include "unit_tests/support/with_captures.h"

namespace clkiln {
namespace {

using Capturing = WithCaptures<OnEachDriver>;
ON_EACH_DRIVER(Capturing);
using CapturesOnPocl = WithCaptures<Machine>;
class Replaying : public WithCaptures<Machine> {
 protected:
  TestDriver driver() const override { return rusticl(); }
  void SetUp() override {
    Machine::SetUp();
    capture(launching({"plain"}));
  }
};

TEST_P(Capturing, OddArgumentsAndALaunchBehindAUserEventReplayEqualAndTheApplicationSeesNoDifference) {
  if (!driver().runs_kernels) GTEST_SKIP() << "this driver runs no kernel";
  const Strings application = launching({"odd", "late"});
  const Ran ran = capture(application);
  EXPECT_EQ(ran.output, bare(application).output) << ran.errors;
  if (contains(ran.output, "launch -") || contains(ran.output, "command 0"))
    GTEST_SKIP() << "the bare driver refuses a structure as an argument, or this link";
  ASSERT_THAT(list_folder("my captures"), ElementsAre("late-1", "odd-1")) << ran.errors;
  for (const std::string& name : list_folder("my captures")) expect_equal(name);
  const Contents late = read_contents(read_capture("my captures/late-1"));
  EXPECT_EQ(number_at(late.before[0].bytes, late.before[0].type, 0), 7);
  EXPECT_EQ(number_at(late.after[0].bytes, late.after[0].type, 0), 14);
  const Capture odd = read_capture("my captures/odd-1");
  EXPECT_EQ(odd.arguments[1].memory, odd.arguments[0].memory);
  EXPECT_EQ(odd.arguments[1].offset, 2048U);
  EXPECT_EQ(status_of(odd.folder).value().rights & 0777, 0700U);
}

TEST_P(Capturing, ACancelledLaunchIsNotSavedAndTheNextOneIs) {
  if (!driver().runs_kernels) GTEST_SKIP() << "this driver runs no kernel";
  const Ran expected = bare(launching({"cancel"}));
  if (expected.status != 0) GTEST_SKIP() << "the bare driver crashes";
  const Ran ran = capture(launching({"cancel"}));
  EXPECT_EQ(ran.output, expected.output) << ran.errors;
  ASSERT_THAT(list_folder("my captures"), ElementsAre("cancelled-1")) << ran.errors;
  expect_equal("cancelled-1");
}

TEST_P(Capturing, UnifiedMemoryIsFollowedThroughAStructureAndATable) {
  const Ran ran = capture(launching({driver().runs_kernels ? "unified" : "plain"}));
  if (!contains(ran.output, "first")) GTEST_SKIP() << "this driver runs no kernel on unified memory";
  EXPECT_EQ(ran.output, "first 105\n");
  EXPECT_EQ(read_capture("my captures/unified-1").arguments.size(), 4U) << "the unused allocation stays out";
  expect_equal("unified-1");
}

TEST_F(CapturesOnPocl, TheDriversVariablesThatShapedTheCodeComeAlong) {
  write("joined.txt", "\nk.cl\n");
  write("k.cl", "kernel void k(global int* out, global int* in, local int* tile) { out[get_global_id(0)] = V; }");
  variables_.emplace_back("POCL_EXTRA_BUILD_FLAGS=-DV=3");
  capture(launching({"joined"}), {"--capture-launch", "2-"});
  variables_.pop_back();
  ASSERT_THAT(list_folder("my captures"), ElementsAre("k-1", "k-2"));
  EXPECT_EQ(replay("k-1").status, 0);
}

TEST_F(CapturesOnPocl, ImagesSvmAndEachReleasedVersionReplay) {
  const Ran ran = capture(launching({"image", "svm"}));
  EXPECT_THAT(ran.errors, HasSubstr("linked is not captured: a pointer inside"));
  ASSERT_THAT(list_folder("my captures"), ElementsAre("linked-1", "sample-1", "shared-1"));
  execute({"cp", "-r", SOURCE_FOLDER "/unit_tests/fixtures/capture-v1", "my captures"});
  EXPECT_THAT(clkiln({"test", SOURCE_FOLDER "/unit_tests/fixtures/capture-v2"}).output,
              HasSubstr("2 passed, 0 failed"));
  for (const std::string& name : list_folder("my captures")) expect_equal(name);
  NEEDS(execute({"/usr/bin/python3", "-c", "import numpy"}).status == 0, "NumPy");
  EXPECT_EQ(execute({"/usr/bin/python3", "-c",
                     "import numpy; a = numpy.load('my captures/sample-1/1-image.before.npz')['arr_0']; "
                     "print(a.dtype, a.shape, a[1, 0, 1])"})
                .output,
            "uint8 (3, 8, 4) 33\n");
}

TEST_F(CapturesOnPocl, GdbStopsInTheKernelAndOclgrindFindsTheLine) {
  capture(launching({"plain"}), {"--capture-launch", "2"});
  NEEDS(!lacks("gdb") && !lacks("oclgrind"), "gdb and Oclgrind");
#ifndef CLKILN_SANITIZED
  const Ran stopped = clkiln({"debug", "-batch", "-ex", "print factor", "my captures/scale-1"});
  EXPECT_THAT(stopped.output, AllOf(HasSubstr("const size_t i"), testing::ContainsRegex("1 = [{]*0\\.1")))
      << stopped.errors;
#endif
  EXPECT_EQ(replay("scale-1", {"--check"}).status, 0);
  const Ran beyond =
      replay("scale-1", {"--check", "--source", edited("  out[i]", "#line 70 \"maker.cl\"\n  out[i + 1]")});
  EXPECT_EQ(beyond.status, 1);
  EXPECT_THAT(beyond.output, HasSubstr("my edit.cl:5: Invalid write of size 4")) << beyond.errors;
  const Strings reads_early{"--check", "--quick", "--source",
                            edited("  out[i] =", "  real r[2];\n  out[i] = r[i & 1] +")};
  EXPECT_EQ(replay("scale-1", reads_early).status, 0);
  EXPECT_THAT(replay("scale-1", joined(reads_early, {"--uninitialised"})).output,
              AllOf(HasSubstr("my edit.cl:5: Uninitialized"), HasSubstr("(32 times)")));
  EXPECT_THAT(replay("scale-1", {"--check", "--source", edited("out[i]", "out[i / 2]")}).output,
              testing::ContainsRegex("my edit.cl:4: Write-write data race, with [^\n]*my edit.cl:4"));
}

TEST_F(CapturesOnPocl, ASweepSurvivesItsVariantsAndRanksOnlyTheRightOnes) {
  capture(launching({"plain"}));
  const std::string source =
      edited("  out[i]",
             "#define WAY 0\n#if WAY == 1\n#error no\n#elif WAY == 2\n  *(global volatile int*)8 = 1;\n#elif WAY == "
             "3\n  while "
             "(((global volatile real*)in)[0] < 1) {}\n#elif WAY == 4\n  factor = 1;\n#endif\n  out[i]");
  const Ran ran = replay("scale-1", {"--source", source, "--sweep", "WAY=0..4", "--timeout", "6s", "--json"});
  Strings results;
  const auto json = nlohmann::json::parse(ran.output);
  for (const auto& variant : json["devices"][0]["variants"])
    results.push_back(variant["result"].get<std::string>() + (variant.contains("median_ns") ? ", timed" : ""));
  EXPECT_THAT(results, ElementsAre("right, timed", "right, timed", "does not build", "crashed", "hung", "differs"));
  EXPECT_EQ(ran.status, 1);
}

TEST_F(CapturesOnPocl, AVariantThatSkipsWorkOrOutgrowsItsLocalMemoryIsNotRight) {
  write("joined.txt", "\nk.cl\n");
  write("k.cl", R"(#define EACH 1
kernel void k(global int* out, global const int* in, local int* tile) {
  tile[get_local_id(0)] = 2;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (size_t i = get_global_id(0) * EACH, j = 0; j < EACH; ++j) out[i + j] = in[i + j] * tile[get_local_id(0)];
  if (get_global_id(0) == 0) printf("hello\n");
})");
  capture(launching({"joined"}), {"--capture-launch", "2"});
  EXPECT_THAT(replay("k-1", {"--global", "global0/4"}).output, HasSubstr("[256]: it is not written"));
  EXPECT_THAT(replay("k-1", {"--local", "64"}).output, HasSubstr("too little local memory"));
  const Ran swept = replay("k-1", {"--sweep", "EACH=1,3,4", "--global", "global0/EACH", "--local", "64", "--arg",
                                   "tile=4*local", "--only-if", "EACH > 1"});
  EXPECT_EQ(swept.status, 0) << swept.errors;
  EXPECT_THAT(swept.output, AllOf(testing::ContainsRegex("\n[12] +EACH=4"), HasSubstr("no whole size"),
                                  Not(HasSubstr("EACH=1")), StartsWith("original has printed:\nhello\nk of")));
}

TEST_F(CapturesOnPocl, AnInterruptedSweepPrintsWhatItHasAndGoesOnFromThere) {
  capture(launching({"plain"}));
  const Strings sweep{
      clkiln_path, "replay", "my captures/scale-1", "--rounds=1", "-j1", "--sweep", "STEP=1,1.0f,1u,1l,1ul,01,0x1,1.f"};
  // The first result that is kept is that of the original, and the second that of a variant.
  const char* interrupts = R"sh("$@" & kept() { cat my*/scale-1/.sweep-* 2>/dev/null | cksum; }
    for result in 1 2; do before=$(kept); while [ "$(kept)" = "$before" ] && kill -0 $!; do sleep 0.005; done; done
    kill $!; wait $!)sh";
  const Ran first = execute(joined({"sh", "-c", interrupts, "-"}, sweep));
  EXPECT_THAT(first.output, HasSubstr("original"));
  EXPECT_THAT(first.errors, HasSubstr("goes on from here"));
  const Ran second = execute(sweep);
  EXPECT_THAT(second.errors, HasSubstr("going on with the sweep"));
  EXPECT_THAT(second.output, HasSubstr("\n9 "));
  EXPECT_THAT(list_folder("my captures/scale-1"), Not(Contains(StartsWith(".sweep"))));
}

TEST_F(Replaying, TheFirstLaunchOfEachShapeIsTypedAndReplaysOnOtherDrivers) {
  ASSERT_THAT(list_folder("my captures"), ElementsAre("scale-1", "scale-2"));
  const auto launch = nlohmann::json::parse(read_file("my captures/scale-2/launch.json"));
  EXPECT_EQ(launch["global_size"][0], 512);
  EXPECT_EQ(launch["arguments"][2]["value"].get<float>(), 0.1F);
  EXPECT_EQ(read_array("my captures/scale-1/0-out.after.npz").type.name, "float");
  remove_tree("cache");
  for (const std::string name : {"pocl.icd", "rusticl.icd"})
    write("vendors/" + name, read_file("/etc/OpenCL/vendors/" + name));
  const Ran ran = clkiln({"replay", "my captures/scale-1", "--rounds=1", "--device", "pocl", "--device", "llvmpipe"},
                         {"OCL_ICD_VENDORS=" + path("vendors")});
  EXPECT_THAT(ran.output, testing::ContainsRegex("\nout +equal +equal\n")) << ran.errors;
}

TEST_F(Replaying, AWrongIndexIsNamedAndToleranceAndStrayWritesCount) {
  const Ran wrong = replay("scale-1", {"--source", edited("in[i]", "in[i < 100 ? i : i - 1]")});
  EXPECT_EQ(wrong.status, 1);
  EXPECT_THAT(wrong.output, AllOf(HasSubstr("924 of 1024 differ"),
                                  HasSubstr("in out the first is [100]: 9.900001, and 10 was captured")));
  const Strings near{"--source", edited("* factor", "* nextafter(factor, 1.0f)")};
  EXPECT_EQ(replay("scale-1", near).status, 1);
  EXPECT_EQ(replay("scale-1", joined(near, {"--ulp", "2"})).status, 0);
  const Ran stray = replay("scale-1", {"--source", edited("  out[i]", "  out[1024 + i] = out[i]")});
  EXPECT_EQ(stray.status, 1);
  EXPECT_THAT(stray.output, HasSubstr("equal, written past its end"));
  EXPECT_THAT(replay("scale-1", {"--sweep", "local=32,48", "--options", "-DSTEP=1.0f"}).output,
              AllOf(testing::ContainsRegex("\n[12] +local=32"), HasSubstr("local=48  refused")));
}

TEST_F(Replaying, ADamagedOrForeignCaptureGetsAnErrorThatNamesTheFile) {
  const auto errors_with = [&](const std::string& name, const std::function<std::string(std::string)>& change) {
    const std::string path = "my captures/scale-1/" + name;
    const std::string whole = read_file(path);
    write(path, change(whole));
    const Ran ran = replay("scale-1");
    write(path, whole);
    EXPECT_EQ(ran.status, 1);
    EXPECT_THAT(ran.errors + ran.output, HasSubstr(name));
    return ran.errors + ran.output;
  };
  for (const char* name : {"launch.json", "0-out.before.npz"})
    errors_with(name, [](const std::string& text) { return text.substr(0, text.size() / 2); });
  for (const auto& [from, to, words] : std::vector<std::array<std::string, 3>>{
           {"\"version\": 2", "\"version\": 3", "needs a newer clkiln"},
           {"\"size\": 4096", "\"size\": 4100", "says 4100"},
           {"\"kind\": \"buffer\"", "\"kind\": \"sampler\"", "does not fit its type"},
           {"\"folder\": \".\"", "\"folder\": \"../..\"", "lies outside"},
           {"-DSTEP=1", "-Xclang -load -Xclang ./plug-in.so", "-Xclang"},
           {"\"kernel\": \"scale\"", "\"kernel\": \"other\"", "has no kernel other"}})
    EXPECT_THAT(errors_with("launch.json", [&, &from = from,
                                            &to = to](const std::string& text) { return replace_all(text, from, to); }),
                HasSubstr(words));
}

TEST_F(Replaying, CapturingStopsAtItsLimitAndOnAFullDiskAndTheApplicationGoesOn) {
  const Strings application = launching({"plain"});
  const Ran limited = capture(application, {"--capture-limit", "300K"});
  EXPECT_THAT(limited.errors, HasSubstr("capturing stops, since it would pass --capture-limit"));
  EXPECT_THAT(list_folder("my captures"), ElementsAre("scale-1", "scale-2", "scale-3"));
  NEEDS(has_namespaces(), "namespaces");
  const Ran cramped = with_own_mounts(
      R"(mkdir small && mount -t tmpfs -o size=64k none small && "$0" run --capture scale --capture-dir small -- "$@")",
      application);
  EXPECT_THAT(cramped.errors, HasSubstr("capturing stops, since its disk"));
  EXPECT_EQ(cramped.output, limited.output);
  EXPECT_EQ(cramped.status, 0);
}

TEST_F(Replaying, AProgramFromIlKeepsItsConstantsAndOneWithHeadersThatHaveGoneStillBuilds) {
  write("inc/v.h", "#define V 5");
  capture(application({{"result", includes_v, "-I " + path("inc")}, {"remove", "inc/v.h"}}));
  expect_equal("k-1");
  write_spirv("k.spv");
  variables_.insert(variables_.end(), intel_gpu().variables.begin(), intel_gpu().variables.end());
  capture(application({{"il", "p", "k.spv"}, {"constant", "p", "1", "9"}, {"build", "p", ""}, {"run", "p"}}));
  const Capture captured = read_capture("my captures/k-2");
  EXPECT_EQ(read_file(captured.path_of(captured.program.source)), read_file("k.spv"));
  EXPECT_EQ(captured.program.constants.at(0).value, std::string("\x09\0\0\0", 4));
}

}  // namespace
}  // namespace clkiln
