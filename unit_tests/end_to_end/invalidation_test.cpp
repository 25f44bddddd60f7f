// Never a wrong kernel: whatever changes the code changes the key, and `explain` names it.
#include "runtime/cache/store/store.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

using Headers = OnEachDriver;
ON_EACH_DRIVER(Headers);

TEST_P(Headers, AnEditMissesAndAnotherCheckoutHits) {
  const auto in = [&](const std::string& folder) {
    return Script{{"source", "p", includes_v}, {"build", "p", "-I " + path(folder)}, {"queries", "p"}, {"run", "p"}};
  };
  for (const std::string folder : {"one", "two"}) {
    write(folder + "/v.h", "\xef\xbb\xbf#include \"sub/w.h\"\r\n// caf\xe9\r\n");
    write(folder + "/sub/w.h", "#warning the log names this file\n#define V 1");
  }
  expect_result(layered(in("one")), 1);
  const Ran elsewhere = layered(in("two"));
  EXPECT_EQ(elsewhere.compiles, 0U);
  EXPECT_EQ(elsewhere.output, bare(application(in("two"))).output);

  write("two/sub/w.h", "#define V 2");
  const Ran edited = layered(in("two"));
  expect_result(edited, 2);
  EXPECT_EQ(counters().misses, 2);
  EXPECT_THAT(clkiln({"explain"}).output, HasSubstr("two/sub/w.h changed"));
}

TEST_P(Headers, TheDriversOwnStaleCacheIsNeverStored) {
  variables_.insert(variables_.end(), {"XDG_CACHE_HOME=" + path("driver"), "MESA_SHADER_CACHE_DIR=" + path("driver")});
  make_folders("driver");
  const Script script{{"result", fmt::format("#include \"{}\"\n{}", path("v.h"), writes_v), ""}};
  for (const int value : {1, 2}) {
    write("v.h", fmt::format("#define V {}", value));
    expect_result(layered(script), value);
  }
}

TEST_P(Headers, ARebuildAfterAnEditLeavesNoOldCodeUnderTheNewKey) {
  const Script fresh{{"source", "p", includes_v}, {"build", "p", "-I ."}, {"run", "p"}};
  Script rebuilt = fresh;
  rebuilt.insert(rebuilt.begin(), {"write", "v.h", "#define V 1"});
  rebuilt.insert(rebuilt.end(), {{"write", "v.h", "#define V 2"}, {"build", "p", "-I ."}});
  layered(rebuilt);
  const Ran ran = layered(fresh);
  expect_result(ran, 2);
  EXPECT_EQ(ran.output, bare(application(fresh)).output);
}

TEST_P(Headers, OneThatAppearsAfterAHitStaysOutOfTheCatchingUp) {
  const std::string source = "#if __has_include(\"v.h\")\n#define V 5\n#else\n#define V 7\n#endif\n" + writes_v;
  make_folders("inc");
  expect_same(Hits::some, {{"shell", "rm -f inc/v.h"},
                           {"source", "a", source},
                           {"compile", "a", "-I " + path("inc")},
                           {"link", "p", "", "a"},
                           {"shell", "touch inc/v.h"},
                           {"build", "p", ""},
                           {"run", "p"}});
}

TEST_P(Headers, AFolderInAMacroMayMoveUnlessItsPathReachesTheCode) {
  const std::string start = "#define S_(x) #x\n#define S(x) S_(x)\n#include S(HERE/v.h)\n";
  const auto in = [&](const std::string& folder, const std::string& source) {
    write(folder + "/v.h", "#define V 1");
    return Script{{"result", start + source, "-D HERE=" + path(folder)}};
  };
  layered(in("one", writes_v));
  const Ran moved = layered(in("other", writes_v));
  expect_result(moved, 1);
  EXPECT_EQ(moved.compiles, 0U) << clkiln({"explain"}).output;

  const std::string measures = "kernel void k(global int* out) { *out = sizeof(S(HERE)); }";
  layered(in("one", measures));
  expect_result(layered(in("other", measures)), static_cast<int>(path("other").size() + 1));
  EXPECT_EQ(counters().hits, 1);
}

TEST_P(Headers, ThoseThatAreDeletedStraightAfterTheBuildStillHit) {
  const auto in = [&](const std::string& folder) {
    return Script{{"write", folder + "/v.h", "#define V 4"},
                  {"source", "p", includes_v},
                  {"build", "p", "-I " + path(folder)},
                  {"remove", folder + "/v.h"},
                  {"run", "p"}};
  };
  layered(in("one"));
  const Ran ran = layered(in("two"));
  expect_result(ran, 4);
  EXPECT_EQ(ran.compiles, 0U) << clkiln({"explain"}).output;
  EXPECT_EQ(stored_files(cache(), Part::headers).size(), 1U);
}

using Invalidation = Machine;

TEST_F(Invalidation, AChangedOptionIsNamed) {
  expect_result(layered(Script{{"result", writes_v, "-DV=2"}, {"result", writes_v, "-DV=3"}}), 3);
  EXPECT_THAT(clkiln({"explain"}).output,
              AllOf(HasSubstr("scripted_application"), HasSubstr("option -DV=3 was -DV=2")));
}

TEST_F(Invalidation, AVariableSetInsideTheApplicationCountsAndStillHits) {
  const std::string source = "#ifndef V\n#define V 0\n#endif\n" + writes_v;
  expect_result(expect_parity(Script{
                    {"result", source, ""}, {"setenv", "POCL_EXTRA_BUILD_FLAGS", "-DV=5"}, {"result", source, ""}}),
                5);
}

TEST_F(Invalidation, AVariableThatPoclKeepsCountsWithItsFirstValueWhateverStepReadIt) {
  const Script linking{{"setenv", "POCL_EXTRA_BUILD_FLAGS", "-DV=2"},
                       {"source", "a", writes_v},
                       {"compile", "a", ""},
                       {"link", "p", "", "a"},
                       {"run", "p"}};
  const std::string uncached = "constant char now[] = __TIME__;";
  for (const Strings& first : {Strings{"build", "early", ""}, {"compile", "early", ""}, {"build-wrongly", "early"}}) {
    for (const std::string& source : {writes_v, uncached}) {
      Script script{{"setenv", "POCL_EXTRA_BUILD_FLAGS", "-DV=1"}, {"source", "early", source}, first};
      script.insert(script.end(), linking.begin(), linking.end());
      const bool is_cached = source != uncached && first[0] != "build-wrongly";
      expect_result(expect_same(is_cached ? Hits::some : Hits::none, script), 1);
    }
  }
  expect_result(layered(linking), 2);
}

TEST_F(Invalidation, AnApplicationThatIntelsDriverKnowsByNameIsLeftToIt) {
  Strings command = application({{"result", writes_7, ""}});
  const Strings igc = joined(intel_gpu().variables, {"CLKILN_COMPILER=igc"});
  layered(command, igc);
  ASSERT_EQ(execute({"cp", command[0], "FAHBench-cmd"}).status, 0);
  command[0] = path("FAHBench-cmd");
  EXPECT_EQ(layered(command, igc).compiles, 1U);
  EXPECT_EQ(counters().bypassed, 1);
}

TEST_F(Invalidation, OnMesaAKernelsNeedsAreAskedOfTheCodeThatRuns) {
  const Script script{{"source", "p", writes_7}, {"build", "p", ""}, {"kernel", "k", "p"}, {"kernel-queries", "k"}};
  const std::string expected = layered(script, rusticl().variables).output;
  Entry entry = read_entry(cache(), stored_files(cache(), Part::entries).at(0).key).value_or(Entry());
  KernelAnswers& kernel = entry.answers.kernels.at(0);
  kernel.work_group = {{CL_KERNEL_WORK_GROUP_SIZE, CL_SUCCESS, Answer::of<size_t>(3).bytes}};
  kernel.info = {{CL_KERNEL_NUM_ARGS, CL_SUCCESS, Answer::of<cl_uint>(1).bytes}};
  write_entry(cache(), entry);
  const auto needs_in = [](const std::string& output) { return output.substr(output.find("work-group")); };
  EXPECT_EQ(needs_in(layered(script, rusticl().variables).output), needs_in(expected));
  EXPECT_EQ(counters().hits, 1);
}

TEST_F(Invalidation, TheClockIsABypass) {
  expect_parity(Script{{"result", "constant char when[] = __TIME__;\n" + writes_7, ""}}, 1);
  EXPECT_EQ(counters().bypassed, 2);
  EXPECT_THAT(clkiln({"explain"}).output, HasSubstr("uses __TIME__"));
}

TEST_F(Invalidation, TheWorkerStoresWhatWasBuiltThoughTheHeaderHasChanged) {
  write("v.h", "#define V 1");
  layered(Script{{"source", "p", includes_v}, {"build", "p", "-I ."}, {"write", "v.h", "#define V 2"}});
  write("v.h", "#define V 1");
  expect_result(layered(Script{{"result", includes_v, "-I ."}}), 1);
  EXPECT_EQ(counters().hits, 1);
}

TEST_F(Invalidation, ALinkUsesTheObjectAsItWasCompiledThoughItsHeaderHasChanged) {
  write("v.h", "#define V 1");
  Script script{{"source", "a", includes_v}, {"compile", "a", "-I ."}};
  layered(script);
  script.insert(script.end(), {{"write", "v.h", "#define V 2"}, {"link", "p", "", "a"}, {"run", "p"}});
  expect_result(layered(script), 1);
}

}  // namespace
}  // namespace clkiln
