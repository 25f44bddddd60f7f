// run --capture, and replay.
#include <nlohmann/json.hpp>

#include "tools/lib/replay/capture.h"
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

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

TEST_F(CapturesOnPocl, ImagesAndSvmReplayAndPointersInsideSvmAreNamed) {
  const Ran ran = capture(launching({"image", "svm"}));
  EXPECT_THAT(ran.errors, HasSubstr("linked is not captured: argument 0 holds pointers to SVM"));
  ASSERT_THAT(list_folder("my captures"), ElementsAre("sample-1", "shared-1"));
  execute({"cp", "-r", SOURCE_FOLDER "/unit_tests/fixtures/capture-v1", "my captures"});
  for (const std::string& name : list_folder("my captures")) expect_equal(name);
  NEEDS(execute({"/usr/bin/python3", "-c", "import numpy"}).status == 0, "NumPy");
  EXPECT_EQ(execute({"/usr/bin/python3", "-c",
                     "import numpy; a = numpy.load('my captures/sample-1/1-image.before.npy'); print(a.dtype, a.shape, "
                     "a[1, 0, 1])"})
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

TEST_F(Replaying, TheFirstLaunchOfEachShapeIsTypedAndReplaysOnOtherDrivers) {
  ASSERT_THAT(list_folder("my captures"), ElementsAre("scale-1", "scale-2"));
  const auto launch = nlohmann::json::parse(read_file("my captures/scale-2/launch.json"));
  EXPECT_EQ(launch["global_size"][0], 512);
  EXPECT_EQ(launch["arguments"][2]["value"].get<float>(), 0.1F);
  EXPECT_EQ(read_npy("my captures/scale-1/0-out.after.npy").type.name, "float");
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
  for (const char* name : {"launch.json", "1-in.before.npy"})
    errors_with(name, [](const std::string& text) { return text.substr(0, text.size() / 2); });
  for (const auto& [from, to, words] : std::vector<std::array<std::string, 3>>{
           {"\"version\": 1", "\"version\": 2", "needs a newer clkiln"},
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
