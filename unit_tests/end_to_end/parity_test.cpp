// The application cannot tell: every scenario prints the same on the bare driver, on a miss and on a hit.
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

using Parity = OnEachDriver;
ON_EACH_DRIVER(Parity);

const std::string many_kernels = R"(
#warning "mind the gap"
__attribute__((reqd_work_group_size(1,1,1))) kernel void z(global const int* restrict in, local float4* scratch, uint n) {}
__attribute__((vec_type_hint(float4), work_group_size_hint(2,1,1))) kernel void a(constant char* text) {}
kernel void m(global int* o) { local int tile[32]; tile[get_local_id(0)] = *o; barrier(CLK_LOCAL_MEM_FENCE); *o = tile[1]; }
)";
const std::string caller = "int f(void);\nkernel void k(global int* out) { *out = f(); }";
const std::string callee = "#include \"v.h\"\nint f(void) { return V; }";

TEST_P(Parity, EveryQueryAnswersTheSame) {
  Script script;
  for (const char* options : {"-cl-kernel-arg-info  -D UNUSED=1", "", "NULL"}) {
    script.insert(script.end(), {{"source", "p", writes_7,
                                  fmt::format("{}// {}\n", many_kernels, options)},  // new to the driver's own cache
                                 {"queries", "p"},
                                 {"build", "p", options},
                                 {"queries", "p"},
                                 {"all-kernels", "p"},
                                 {"run", "p"}});
  }
  const Ran ran = expect_parity(script);
  expect_result_of_other_shape(ran, 7);
  EXPECT_THAT(ran.output, HasSubstr("mind the gap"));
}

TEST_P(Parity, RebuildsReplaceTheCodeAndFailuresAreNotCached) {
  Script script{{"callbacks"}, {"source", "p", "#line 1 \"k.cl\"\n#warning w\n" + writes_v}};
  for (const char* options : {"-DV=1", "-DV=2", "-DV=3"})
    script.insert(script.end(), {{"build", "p", options}, {"run", "p"}});
  expect_result(expect_parity(script), 2);
  script.insert(script.end(), {{"queries", "p"}, {"build", "p", "-DW"}, {"queries", "p"}, {"run", "p"}});
  EXPECT_GT(expect_same(Hits::some, script).compiles, 0U);
}

TEST_P(Parity, ABuildRepairsAFailedOne) {
  const Script script{{"callbacks"},         {"source", "p", writes_v}, {"build", "p", "-DV=2"},
                      {"build", "p", "-DW"}, {"build", "p", "-DV=1"},   {"run", "p"}};
  if (contains(bare(application(script)).output, "no kernel")) GTEST_SKIP() << "this driver never recovers";
  expect_result(expect_same(Hits::some, script), 1);
}

TEST_P(Parity, ARebuildLeavesNothingOfTheEarlierBuildInTheCache) {
  const std::string source = "kernel void NAME(global int* out) { *out = 1; }";
  layered(Script{{"source", "p", source}, {"build", "p", "-DNAME=old"}, {"build", "p", "-DNAME=k"}});
  expect_parity(Script{{"source", "p", source}, {"build", "p", "-DNAME=k"}, {"queries", "p"}, {"all-kernels", "p"}});
}

TEST_P(Parity, ACompileOfARetainedProgramAnswersAsItDoesBare) {
  expect_parity(Script{{"source", "p", writes_7}, {"compile", "p", ""}});
  expect_same(Hits::where_possible,
              Script{{"source", "p", writes_7}, {"retain", "p"}, {"compile", "p", ""}, {"queries", "p"}});
}

TEST_P(Parity, ARebuildWithAnUnknownOptionAnswersAsItDoesBare) {
  expect_same(Hits::some,
              Script{{"source", "p", writes_7}, {"build", "p", ""}, {"build", "p", "-cl-no-such"}, {"queries", "p"}});
}

TEST_P(Parity, AKernelOfARebuiltLinkHoldsUpFurtherStepsAsItDoesBare) {
  expect_same(Hits::some, Script{{"source", "a", writes_7},
                                 {"compile", "a", ""},
                                 {"link", "p", "", "a"},
                                 {"build", "p", ""},
                                 {"kernel", "k", "p"},
                                 {"compile", "p", ""},
                                 {"launch", "k"}});
}

TEST_P(Parity, AKernelOfALinkHoldsUpItsBuildAsItDoesBare) {
  expect_same(Hits::some, Script{{"source", "a", writes_7},
                                 {"compile", "a", ""},
                                 {"link", "p", "", "a"},
                                 {"kernel", "k", "p"},
                                 {"build", "p", ""},
                                 {"launch", "k"}});
}

TEST_P(Parity, CallbacksComeOnTheThreadsAndWithTheSignalsThatTheyHaveBare) {
  expect_same(Hits::some, Script{{"callbacks"},
                                 {"source", "p", writes_7},
                                 {"build", "p", ""},
                                 {"source", "a", writes_7},
                                 {"compile", "a", ""},
                                 {"link", "q", "", "a"},
                                 {"source", "wrong", "wrong"},
                                 {"build", "wrong", ""}});
}

TEST_P(Parity, AnEmptySourceBuildsAsItDoesBare) {
  expect_same_or_skip(Hits::none, {{"source", "p", "", ""}, {"build", "p", ""}, {"run", "p"}});
}

TEST_P(Parity, NothingIsWrittenWithTheCacheOff) {
  remove_tree(cache().root());
  const Ran ran = execute(application({{"result", writes_7, ""}}), {"OPENCL_LAYERS=" + layer_file, "CLKILN_MODE=off"});
  EXPECT_THAT(ran.output, StartsWith("result "));
  EXPECT_FALSE(exists(cache().root()));
}

TEST_P(Parity, QueriesAfterARebuildKeepTheCodeThoughItsHeaderIsGone) {
  const std::string options = "-I " + path("inc");
  expect_same(Hits::some, Script{{"write", "inc/v.h", "#define V 1"},
                                 {"source", "p", includes_v},
                                 {"build", "p", options},
                                 {"write", "inc/v.h", "enum { V = sizeof(__FILE__) };"},
                                 {"build", "p", options + " -w"},
                                 {"remove", "inc/v.h"},
                                 {"queries", "p"},
                                 {"run", "p"}});
}

TEST_P(Parity, AProgramWithoutKernelsBuildsAndLinks) {
  const std::string function = "int f(void) { return 1; }";
  const Ran ran = expect_same(Hits::some, Script{{"source", "p", function},
                                                 {"build", "p", ""},
                                                 {"source", "a", function},
                                                 {"compile", "a", ""},
                                                 {"link", "q", "", "a"}});
  EXPECT_EQ(ran.status, 0);
}

TEST_P(Parity, EqualDevicesAnswerAsTheyDoBareInAnyOrder) {
  if (driver().two_devices.empty()) GTEST_SKIP() << "this driver has one device";
  std::ranges::copy(driver().two_devices, std::back_inserter(variables_));
  Script script;
  for (const Strings& devices : {Strings{"devices", "1"}, {"devices", "0"}, {"devices", "1", "0"}, {"devices"}})
    script.insert(
        script.end(),
        {devices, {"source", "p", writes_v}, {"build", "p", "-DV=1"}, {"queries", "p"}, {"all-kernels", "p"}});
  script.insert(script.end(), {{"devices", "0"}, {"build", "p", "-DV=2"}, {"queries", "p"}, {"run", "p"}});
  expect_same(Hits::some, script);
}

TEST_P(Parity, RefusedCallsLeaveTheProgramAsItWas) {
  const Script script{{"source", "p", writes_v}, {"build", "p", "-DV=1"}, {"build-wrongly", "p"},
                      {"kernel", "k", "p"},      {"callbacks"},           {"build", "p", "-DV=2"},
                      {"compile", "p", "-DV=2"}, {"queries", "p"},        {"launch", "k"}};
  expect_result_of_other_shape(expect_same(Hits::some, script), 1);
  EXPECT_EQ(counters().hits, 1);
}

TEST_P(Parity, UnknownOptionsAfterAHitFailAsTheyDoBare) {
  expect_same(
      Hits::some,
      Script{{"source", "p", writes_7}, {"build", "p", ""}, {"build", "p", "-cl-no-such-option"}, {"run", "p"}});
  EXPECT_EQ(counters().hits, 1);
}

TEST_P(Parity, KernelsAndClonesOutliveTheirProgram) {
  expect_result(expect_parity(Script{{"source", "p", writes_7},
                                     {"build", "p", ""},
                                     {"kernel", "k", "p"},
                                     {"release", "p"},
                                     {"launch", "k"},
                                     {"clone", "c", "k"},
                                     {"release-kernel", "k"},
                                     {"kernel-queries", "c"},
                                     {"queries", "p"},
                                     {"launch", "c"},
                                     {"release-kernel", "c"}}),
                7);
}

TEST_P(Parity, LocalArgumentsCountAsLocalMemory) {
  expect_parity(
      Script{{"source", "p",
              "kernel void k(local int* a, global int* o) { local int b[8]; b[*o] = *a; barrier(1); *o = b[1]; }"},
             {"build", "p", ""},
             {"kernel", "k", "p"},
             {"local-argument", "k", "0", "256"},
             {"kernel-queries", "k"}});
}

TEST_P(Parity, TheApplicationCanKeepItsOwnBinaries) {
  expect_result(expect_parity(Script{{"source", "p", writes_7},
                                     {"build", "p", ""},
                                     {"save", "p", "p.bin"},
                                     {"load", "q", "p.bin"},
                                     {"build", "q", ""},
                                     {"queries", "q"},
                                     {"run", "q"}}),
                7);
}

Script linked_with(int value) {
  return {{"callbacks"},
          {"source", "a", caller},
          {"source", "b", callee},
          {"compile", "a", "-cl-kernel-arg-info"},
          {"compile", "b", "", "v.h", fmt::format("#define V {}", value)},
          {"queries", "b"},
          {"run", "a"},
          {"link", "library", "-create-library", "b"},
          {"queries", "library"},
          {"link", "p", "NULL", "a", "library"},
          {"queries", "p"},
          {"all-kernels", "p"},
          {"run", "p"}};
}

TEST_P(Parity, CompilesLibrariesAndLinksHit) {
  expect_result_of_other_shape(expect_parity(linked_with(1)), 1);
  expect_result_of_other_shape(expect_parity(linked_with(2)), 2);  // at first only the caller hits
}

TEST_P(Parity, ALibraryListsItsKernelsAsItDoesBare) {
  expect_same_or_skip(
      Hits::some,
      {{"source", "a", writes_7}, {"compile", "a", ""}, {"link", "l", "-create-library", "a"}, {"all-kernels", "l"}});
}

TEST_P(Parity, AFailedLinkFailsEachTime) {
  expect_parity(Script{{"callbacks"},
                       {"source", "a", writes_7},
                       {"compile", "a", ""},
                       {"source", "b", "constant int same = 1;\n" + writes_7},
                       {"compile", "b", ""},
                       {"link", "p", "", "a", "b"},
                       {"queries", "p"}},
                2);
}

TEST_P(Parity, ALinkTakesObjectsThatCameAsBinaries) {
  ASSERT_EQ(
      bare(application({{"source", "b", callee}, {"compile", "b", "", "v.h", "#define V 3"}, {"save", "b", "b.obj"}}))
          .status,
      0);
  expect_result_of_other_shape(expect_parity(Script{{"source", "a", caller},
                                                    {"compile", "a", ""},
                                                    {"load", "b", "b.obj"},
                                                    {"link", "p", "", "a", "b"},
                                                    {"run", "p"}}),
                               3);
}

Script step_on_linked_program(const std::string& step) {
  return {
      {"source", "a", writes_7}, {"compile", "a", ""}, {"link", "p", "", "a"}, {"save", "p", "p.bin"}, {step, "p", ""},
      {"queries", "p"},          {"run", "p"}};
}

TEST_P(Parity, ALinkedProgramTakesABuildAsItDoesBare) {
  expect_same_or_skip(Hits::some, step_on_linked_program("build"));
}

TEST_P(Parity, ALinkedProgramTakesACompileAsItDoesBare) {
  expect_same_or_skip(Hits::some, step_on_linked_program("compile"));
}

TEST_P(Parity, ALinkTakesTheLatestCompileOfABuiltProgram) {
  expect_same(Hits::some, Script{{"source", "p", writes_v},
                                 {"build", "p", "-DV=1"},
                                 {"compile", "p", "-DV=2"},
                                 {"link", "q", "", "p"},
                                 {"run", "q"}});
}

TEST_P(Parity, ASavedObjectIsThatOfTheLatestCompile) {
  for (const char* step : {"compile", "build"}) {
    expect_same(Hits::where_possible, Script{{"source", "p", writes_v},
                                             {step, "p", "-DV=1 -cl-std=CL2.0"},
                                             {"compile", "p", "-DV=2"},
                                             {"save", "p", "p.obj"},
                                             {"load", "o", "p.obj"},
                                             {"link", "q", "", "o"},
                                             {"run", "q"}});
  }
}

TEST_P(Parity, AnExtensionKnowsAReleasedProgramNoBetterThanItDoesBare) {
  expect_same_or_skip(Hits::where_possible,
                      {{"source", "p", "global int g = 1;\nkernel void k(global int* out) { *out = g; }"},
                       {"build", "p", "-cl-std=CL2.0"},
                       {"kernel", "k", "p"},
                       {"release", "p"},
                       {"global", "p", "g", "5"}});
}

TEST_P(Parity, ASavedLinkLoadsWithTheOptionsOfTheLink) {
  for (const char* options : {"", "-cl-denorms-are-zero"}) {
    expect_same_or_skip(Hits::where_possible, Script{{"source", "a", writes_7},
                                                     {"compile", "a", "-cl-std=CL2.0"},
                                                     {"link", "p", options, "a"},
                                                     {"save", "p", "p.bin"},
                                                     {"load", "q", "p.bin"},
                                                     {"queries", "q"},
                                                     {"build", "q", "NULL"},
                                                     {"run", "q", "3", "2"}});
  }
}

TEST_P(Parity, NonUniformWorkGroupsSurviveBuildsAndLinks) {
  const std::string helper = "int unused(void) { return 1; }";
  const bool knows_3 = !contains(bare(application({{"result", writes_7, "-cl-std=CL3.0"}})).output, "build error");
  const std::string version = knows_3 ? "-cl-std=CL3.0" : "-cl-std=CL2.0";
  const Ran ran = expect_same(Hits::some, Script{{"source", "p", writes_7},
                                                 {"build", "p", version},
                                                 {"run", "p", "3", "2"},
                                                 {"source", "a", writes_7},
                                                 {"compile", "a", version},
                                                 {"link", "q", "", "a"},
                                                 {"run", "q", "3", "2"},
                                                 {"source", "b", helper},
                                                 {"compile", "b", ""},
                                                 {"link", "r", "", "a", "b"},
                                                 {"run", "r", "3", "2"}});
  EXPECT_EQ(ran.compiles > 0, contains(clkiln({"explain"}).output, "would lose its rule"));
  EXPECT_EQ(counters().errors, 0);
}

TEST_P(Parity, OptionsThatActAtRunTimeSurvive) {
  const std::string source = "kernel void k(global int* out) { *out = as_int(as_float(*out & 0x00400000) * 0.5f); }";
  expect_parity(Script{{"result", source, ""}, {"result", source, "-cl-denorms-are-zero"}});
}

TEST_P(Parity, DevicesCanBeBuiltTogetherOrOneByOne) {
  if (driver().two_devices.empty()) GTEST_SKIP() << "this driver has one device";
  std::ranges::copy(driver().two_devices, std::back_inserter(variables_));
  const Script second_only{{"source", "p", writes_v}, {"devices", "1"}, {"build", "p", "-DV=2"},
                           {"queries", "p"},          {"run", "p"},     {"save", "p", "p.bin"}};
  expect_result_of_other_shape(expect_parity(second_only), 2);
  Script script = second_only;
  script.insert(script.end(), {{"devices", "0"},
                               {"build", "p", "-DV=1"},
                               {"queries", "p"},
                               {"run", "p"},
                               {"save", "p", "p.bin"},
                               {"devices"},
                               {"build", "p", "-DV=3"},
                               {"queries", "p"},
                               {"devices", "1"},
                               {"all-kernels", "p"},
                               {"run", "p"}});
  const Ran ran = expect_same(Hits::some, script);
  expect_result_of_other_shape(ran, 3);
  // Only a newer driver of Intel's, which runs nothing here, is left to build a second device itself.
  if (driver().runs_kernels || !driver().name.starts_with("Environment")) {
    EXPECT_EQ(ran.compiles, 0U);
  }
}

TEST_P(Parity, SubDevicesHit) {
  expect_result(expect_parity(Script{{"sub-devices", "1"},
                                     {"devices", "0"},
                                     {"source", "p", writes_7},
                                     {"build", "p", ""},
                                     {"queries", "p"},
                                     {"run", "p"}}),
                7);
}

TEST_P(Parity, ABuildForOneOfTwoSubDevicesHits) {
  const Script script{{"sub-devices", "2"}, {"devices", "0"}, {"source", "p", writes_7},
                      {"build", "p", ""},   {"queries", "p"}, {"all-kernels", "p"},
                      {"run", "p"}};
  if (bare(application(script)).output.starts_with("absent")) GTEST_SKIP() << "this driver has no sub-devices";
  expect_result(expect_parity(script), 7);
}

TEST_P(Parity, AGlobalVariableCanBeWrittenThroughItsExtension) {
  const Script script{{"source", "p", "global int g = 1;\n#define V g\n" + writes_v},
                      {"build", "p", "-cl-std=CL2.0"},
                      {"global", "p", "g", "5"},
                      {"run", "p"}};
  if (!contains(bare(application(script)).output, "result 5")) GTEST_SKIP() << "this driver lacks the extension";
  expect_result(expect_parity(script), 5);
}

TEST_P(Parity, CoreFunctionsThatComeByAddressStillHit) {
  expect_result(expect_parity(Script{{"by-address"},
                                     {"source", "p", writes_7},
                                     {"build", "p", ""},
                                     {"queries", "p"},
                                     {"all-kernels", "p"},
                                     {"run", "p"}}),
                7);
}

TEST_P(Parity, AFunctionThatWeDoNotKnowFindsTheCodeAndOnlyItsProgramIsLeftToTheDriver) {
  layered(Script{{"result", writes_7, ""}});
  const Ran ran = layered(Script{{"unknown-function", "clMakeKernelOfFirstTEST", writes_7},
                                 {"unknown-function", "clMakeKernelOfFirstTEST", writes_7, "after a kernel"},
                                 {"unknown-function", "clMakeKernelTEST", writes_7, "after a kernel"},
                                 {"result", writes_7, ""}});
  EXPECT_THAT(ran.output, StartsWith("unknown function 0\nunknown function 0\nunknown function 0\n"));
  EXPECT_EQ(counters().hits, 4);
  EXPECT_EQ(counters().bypassed, 3);
  EXPECT_THAT(clkiln({"explain"}).output, HasSubstr("given to clMakeKernelOfFirstTEST"));
}

TEST_P(Parity, AFunctionThatWeDoNotKnowChangesNothingUnlessItGetsAProgram) {
  const Script script{{"unknown-function", "clDoNothingTEST", writes_7}, {"result", writes_7, ""}};
  layered(script);
  EXPECT_EQ(layered(script).compiles, 0U) << clkiln({"explain"}).output;
}

TEST_P(Parity, IlHits) {
  if (!driver().takes_il) GTEST_SKIP() << "this driver takes no IL";
  write_spirv("k.spv");
  const Ran ran = expect_parity(Script{{"il", "p", "k.spv"},
                                       {"build", "p", ""},
                                       {"queries", "p"},
                                       {"all-kernels", "p"},
                                       {"run", "p"},
                                       {"il-khr", "q", "k.spv"},
                                       {"build", "q", ""},
                                       {"run", "q"},
                                       {"il", "a", "k.spv"},
                                       {"compile", "a", ""},
                                       {"link", "r", "", "a"},
                                       {"run", "r"}});
  expect_result_of_other_shape(ran, 7);
  EXPECT_EQ(counters().misses, 3);
}

TEST_P(Parity, ASpecialisationConstantHitsOnlyWhereTheBinaryKeepsIt) {
  if (!driver().takes_il) GTEST_SKIP() << "this driver takes no IL";
  for (const int value : {33, 34}) {
    const Ran ran = expect_same(
        Hits::some,
        Script{{"il", "p"}, {"constant", "p", "1", std::to_string(value)}, {"build", "p", ""}, {"run", "p"}});
    expect_result_of_other_shape(ran, value);
    EXPECT_EQ(ran.compiles > 0, contains(clkiln({"explain"}).output, "forget specialisation constants"));
  }
}

TEST_P(Parity, ALinkedProgramAnswersAConstantAsItDoesBare) {
  if (!driver().takes_il) GTEST_SKIP() << "this driver takes no IL";
  const Script script{{"il", "a"}, {"compile", "a", ""}, {"link", "p", "", "a"}, {"constant", "p", "1", "33"}};
  EXPECT_THAT(expect_same(Hits::some, script).output, HasSubstr("code 0"));
}

TEST_P(Parity, AConstantThatIsSetAfterAHitWaitsForTheNextBuild) {
  if (!driver().takes_il) GTEST_SKIP() << "this driver takes no IL";
  for (const char* step : {"compile", "build"}) {
    expect_same(Hits::some,
                Script{{"il", "p"}, {"build", "p", ""}, {"constant", "p", "1", "35"}, {step, "p", "-w"}, {"run", "p"}});
  }
}

TEST_P(Parity, AConstantThatIsSetAfterAQueryOfTheBinaryReachesTheNextBuild) {
  if (!driver().takes_il || !driver().runs_kernels) GTEST_SKIP() << "this driver runs no IL";
  const Script script{{"il", "p"},
                      {"constant", "p", "1", "34"},
                      {"build", "p", ""},
                      {"save", "p", "saved"},
                      {"constant", "p", "1", "33"},
                      {"build", "p", "-w"},
                      {"run", "p"}};
  for (int run = 0; run < 2; ++run) EXPECT_THAT(layered(script).output, HasSubstr("result 33"));
}

const std::string counts = "global int g = 1;\nkernel void k(global int* out) { *out = g++; }";

TEST_P(Parity, VariablesKeepTheirValuesWhereACompileLeavesTheCodeAlone) {
  const Strings run{"run", "p"};
  expect_same_or_skip(
      Hits::where_possible,
      {{"source", "p", counts}, {"build", "p", "-cl-std=CL2.0"}, run, {"compile", "p", "-cl-std=CL2.0"}, run});
}

TEST_P(Parity, VariablesKeepTheirValuesWhereABuildLeavesTheCodeAlone) {
  const Strings run{"run", "p"};
  expect_same_or_skip(Hits::where_possible, {{"source", "a", counts},
                                             {"compile", "a", "-cl-std=CL2.0"},
                                             {"link", "p", "", "a"},
                                             run,
                                             {"build", "p", ""},
                                             run});
}

TEST_P(Parity, ThreadsBuildAtOnce) {
  expect_result(expect_parity(Script{{"threads", writes_v, "-DV=1", "-DV=2", "-DV=1", "-DV=2"}}), 2);
}

}  // namespace
}  // namespace clkiln
