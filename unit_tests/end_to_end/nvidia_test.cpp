// NVIDIA's compiler as a back end, with its real libraries and a driver of ours that calls them as NVIDIA's does.
#include "runtime/cache/store/store.h"
#include "runtime/drivers/binaries.h"
#include "runtime/support/os/libraries.h"
#include "runtime/support/os/resources.h"
#include "tools/lib/binaries/reading.h"
#include "tools/lib/transfer/own_code.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

/// A flush probes again if the finisher's probe, which has the lowest priority, is slow.
const auto has_only_the_probes_context = testing::Contains("context clkiln-worker").Times(testing::AnyOf(1, 2));

const Script all_steps{{"write", "v.h", "#define V 3\n#warning w\n"},
                       {"source", "p", includes_v},
                       {"build", "p", "-I . -cl-nv-maxrregcount=4"},
                       {"queries", "p"},
                       {"all-kernels", "p"},
                       {"save", "p", "p.bin"},
                       {"source", "a", writes_7},
                       {"compile", "a", "-cl-std=CL2.0"},
                       {"queries", "a"},
                       {"link", "l", "", "a"},
                       {"queries", "l"},
                       {"save", "l", "l.bin"}};

const std::string many_registers = R"(
kernel void small() {}
kernel void large(global float16* v, int n) {
  local float tile[32];
  float16 a[4];
  tile[get_local_id(0)] = v->x;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int j = 0; j < 4; ++j) a[j] = v[get_global_id(0) + j];
  _Pragma("nounroll") while (n--) for (int j = 0; j < 4; ++j) a[j] *= a[(j + 1) % 4] + tile[n];
  for (int j = 0; j < 4; ++j) v[get_global_id(0) + j] = a[j];
})";

Script builds_of(int count) {
  Script script;
  for (int i = 0; i < count; ++i)
    script.push_back({"result", fmt::format("// {}\n#define V {}\n{}", i, i, writes_v), ""});
  return script;
}

class Nvidia : public Machine {
 protected:
  TestDriver driver() const override { return nvidia_stand_in(); }
  void SetUp() override {
    Machine::SetUp();
    variables_.push_back("CUDA_HOME=" + path("."));
  }

  /// What the driver has been through since the last call.
  Strings seen_by_driver() {
    Strings lines = split(read_file_if_present("log").value_or(""), "\n");
    remove_file("log");
    return lines;
  }
  void probe() {
    const Ran ran = clkiln({"export", "--devices-only", "gpu"});
    ASSERT_EQ(ran.status, 0) << ran.errors;
    seen_by_driver();
  }
  Ran without_gpu(const Strings& arguments, const Strings& more = {}) {
    return clkiln(arguments, joined({"OCL_ICD_VENDORS=none"}, more));
  }
  std::string explanation() { return clkiln({"explain", "-n", "99"}).output; }
  std::string latest_machine_code() { return with_all_pieces({cache().root()}, latest_entry()).machine_code; }
  /// Leaves the cache with nothing but the plan and the recipes of `script`.
  void ship_plan_of(const Script& script) {
    const Strings elsewhere{"CLKILN_CACHE_DIR=" + path("first")};
    layered(script, elsewhere);
    ASSERT_EQ(clkiln({"export", "--recipes-only", "plan"}, elsewhere).status, 0);
    ASSERT_EQ(clkiln({"import", "plan"}).status, 0);
    remove_tree(cache().path(Part::probes));
    seen_by_driver();
  }
};

class NvidiasVersions : public Nvidia, public testing::WithParamInterface<TestDriver> {
 protected:
  TestDriver driver() const override { return GetParam(); }
};
INSTANTIATE_TEST_SUITE_P(With, NvidiasVersions, testing::Values(nvidia_stand_in("575"), nvidia_stand_in("595")),
                         testing::PrintToStringParamName());

TEST_P(NvidiasVersions, OnceProbedItBuildsCompilesAndLinksAsTheDriverDoes) {
  const Ran expected = bare(application(all_steps));
  const Strings binaries{read_file("p.bin"), read_file("l.bin")};
  probe();
  for (const char* run : {"a miss", "a hit"}) {
    const Ran ran = layered(all_steps);
    EXPECT_EQ(ran.output, expected.output) << run;
    EXPECT_EQ(ran.compiles, 0U) << run;
    EXPECT_TRUE((Strings{read_file("p.bin"), read_file("l.bin")}) == binaries) << run;
    EXPECT_THAT(seen_by_driver(), ElementsAre("start scripted_application", "context scripted_application")) << run;
  }
  EXPECT_THAT(explanation(), HasSubstr("compiled by NVIDIA's compiler"));
  EXPECT_EQ(counters().hits, 3);
}

TEST_P(NvidiasVersions, WithoutAGpuItBuildsForThreeArchitecturesAndChecksLimits) {
  write("k.cl", many_registers);
  EXPECT_EQ(without_gpu({"build", "k.cl", "--target", "sm_80,sm_90,sm_120"}).errors, "");
  for (const std::string name : {"sm_80", "sm_90", "sm_120"}) {
    EXPECT_THAT(read_file("k." + name + ".bin"), HasSubstr(".target " + name));
    EXPECT_THAT(without_gpu({"inspect", "k." + name + ".bin", "--target", name}).output,
                AllOf(HasSubstr("registers"), testing::ContainsRegex("local bytes +132\n"), Not(HasSubstr("SPILLS"))));
  }
  EXPECT_FALSE(exists("k.bin"));
  const auto complaint = [&](const Strings& more) {
    const Ran ran = without_gpu(joined({"build", "k.cl", "--target", "sm_90"}, more));
    return fmt::format("{} {}", ran.status, ran.errors);
  };
  EXPECT_THAT(complaint({"--max-registers", "40"}),
              AllOf(StartsWith("1 clkiln: sm_90: kernel large takes "), Not(HasSubstr("small"))));
  EXPECT_THAT(complaint({"--max-local-memory", "100"}), HasSubstr("kernel large takes 132 bytes"));
  EXPECT_EQ(complaint({"--fail-on-spill", "--max-local-memory", "132"}), "0 ");
  EXPECT_THAT(complaint({"--fail-on-spill", "--", "-cl-nv-maxrregcount=32"}),
              HasSubstr("1 clkiln: sm_90: kernel large spills"));
  EXPECT_FALSE(exists("log"));
}

TEST_F(Nvidia, BadTargetsEachGetOneLine) {
  write("k.cl", writes_7);
  const auto complaint = [&](const std::string& target, const Strings& variables = {}) {
    const Ran ran = without_gpu({"build", "k.cl", "--target", target}, variables);
    EXPECT_EQ(ran.status, 1) << target;
    return split(ran.errors, "\n");
  };
  EXPECT_THAT(complaint("sm_50"), ElementsAre(testing::ContainsRegex("compiler 595[.0-9]+ does not know sm_50")));
  EXPECT_THAT(complaint("sm_ninety"), ElementsAre(HasSubstr("such as sm_90")));
  if (!library_candidates("libnvidia-nvvm.so.4", {}).empty()) GTEST_SKIP() << "the rest needs NVIDIA's driver gone";
  EXPECT_THAT(complaint("sm_90", {"LD_LIBRARY_PATH="}), ElementsAre(HasSubstr("libnvidia-nvvm.so.4 is missing")));
  EXPECT_EQ(
      without_gpu({"build", "k.cl", "--target=sm_90"}, {"LD_LIBRARY_PATH=", "CONDA_PREFIX=" + fetched("nvidia-595")})
          .errors,
      "");
}

TEST_F(Nvidia, AKernelThatDoesNotBuildIsNamedByItsFileAndByTheAssembler) {
  write("wrong.cl", "kernel void k() {\n  x;\n}");
  EXPECT_THAT(without_gpu({"build", "wrong.cl", "--target=sm_90"}).errors, HasSubstr("wrong.cl:2:3: error"));
  write("open.cl", "void f(void); kernel void k() { f(); }");
  EXPECT_THAT(without_gpu({"build", "open.cl", "--target=sm_90"}).errors, HasSubstr("Unresolved extern function 'f'"));
}

TEST_F(Nvidia, DiffShowsTheSpillsThatAnOptionCauses) {
  write("k.cl", many_registers);
  for (const char* options : {"-DFREE", "-cl-nv-maxrregcount=32"})
    ASSERT_EQ(without_gpu({"build", "k.cl", "--target=sm_90", "--", options}).status, 0);
  Strings keys;
  for (const StoredFile& file : stored_files(cache(), Part::entries)) keys.push_back(file.key);
  EXPECT_THAT(without_gpu(joined({"diff"}, keys)).output, AllOf(HasSubstr("maxrregcount"), HasSubstr("spill")));
}

TEST_F(Nvidia, FailuresHaveTheDriversAnswersAndACrashFailsOneBuild) {
  probe();
  expect_same(Hits::none, {{"source", "p", "kernel void k() { x; }"},
                           {"build", "p", ""},
                           {"queries", "p"},
                           {"source", "q", "void f(void); kernel void k() { f(); }"},
                           {"build", "q", ""},
                           {"queries", "q"}});
  const Ran ran = layered(Script{{"source", "p", "#pragma clang __debug overflow_stack\n"},
                                 {"build", "p", ""},
                                 {"queries", "p"},
                                 {"source", "q", writes_7},
                                 {"build", "q", ""}},
                          {"CLKILN_IGC_TIMEOUT=2s"});
  EXPECT_THAT(ran.output,
              AllOf(StartsWith("code -11"), HasSubstr("error: NVIDIA's compiler "), testing::EndsWith("code 0\n")));
  EXPECT_EQ(ran.compiles, 0U);
}

TEST_F(Nvidia, AnOptionAgainstWarningsDoesNotReachTheNextBuild) {
  probe();
  const Ran ran = layered(Script{{"result", writes_7, "-w"},
                                 {"source", "p", "#warning heard\n" + writes_7},
                                 {"build", "p", ""},
                                 {"queries", "p"}});
  EXPECT_THAT(ran.output, HasSubstr("warning: heard"));
}

TEST_F(Nvidia, WhatTheDriverHasCompiledGetsMachineCodeOnceThatIsWorthAProbe) {
  layered(builds_of(1));
  EXPECT_THAT(seen_by_driver(), testing::Each(Not(HasSubstr("worker"))));
  EXPECT_THAT(explanation(), HasSubstr("the driver compiled, since NVIDIA's compiler is not probed yet"));
  layered(builds_of(2));
  EXPECT_THAT(seen_by_driver(), has_only_the_probes_context);
  EXPECT_EQ(layered(builds_of(2)).compiles, 0U);
  EXPECT_THAT(seen_by_driver(), ElementsAre("start scripted_application", "context scripted_application"));
}

TEST_F(Nvidia, ADriverThatCallsItsCompilerOtherwiseKeepsItsBuildsOrIsLearnt) {
  for (const auto& [file, content, is_learnt] :
       {std::tuple{"hidden-option", "-D__opencl_c_int64=2 -w ", false}, {"assembler-option", "--fmad=false", true}}) {
    remove_tree(cache().root());
    write(file, content);
    clkiln({"export", "--devices-only", "gpu"});
    EXPECT_EQ(layered(builds_of(1)).compiles, is_learnt ? 0U : 1U) << file;
    if (is_learnt)
      EXPECT_THAT(latest_machine_code(), HasSubstr("fmad"));
    else
      EXPECT_THAT(explanation(), HasSubstr("the driver compiled, since the driver and our call of its compiler"));
    remove_file(file);
  }
}

TEST_F(Nvidia, LibrariesOfAnotherVersionAreNotUsedInPlaceOfTheDrivers) {
  NEEDS(exists(fetched("nvidia-575")), "scripts/fetch-drivers nvidia-575");
  probe();
  const Ran ran = layered(Script{{"result", writes_v, "-DV=1 -cl-nv-arch sm_90"},
                                 {"setenv", "LD_LIBRARY_PATH", fetched("nvidia-575/cuda-compat")},
                                 {"result", writes_7, ""}});
  EXPECT_EQ(ran.compiles, 2U);
  EXPECT_THAT(explanation(), HasSubstr("is of another version of NVIDIA's driver"));
  const Ran warmed = without_gpu({"warm", "--target=sm_90"}, {nvidia_stand_in("575").variables.at(1)});
  EXPECT_THAT(warmed.errors, HasSubstr("another build of the compiler"));
}

TEST_F(Nvidia, AnEditThatLeavesThePtxAsItWasSparesTheAssembler) {
  probe();
  const std::string options = "-cl-nv-maxrregcount=4";
  layered(Script{{"result", writes_7, options}});
  const std::string code = latest_machine_code();
  const Script edited{{"source", "p", "#define UNUSED\n" + writes_7}, {"build", "p", options}, {"queries", "p"}};
  EXPECT_EQ(layered(edited).output, bare(application(edited)).output);
  EXPECT_THAT(clkiln({"explain", "-n", "1"}).output, HasSubstr("the back end did not run"));
  EXPECT_TRUE(latest_machine_code() == code);
  for (const Strings& other : {Strings{"result", writes_7, ""}, {"result", "#define V 8\n" + writes_v, options}}) {
    layered(Script{other});
    EXPECT_THAT(clkiln({"explain", "-n", "1"}).output, Not(HasSubstr("the back end did not run")));
  }
}

TEST_F(Nvidia, OnSeveralThreadsEachKernelKeepsItsCode) {
  if (allowed_cores() < 2) GTEST_SKIP() << "this needs two cores";
  const auto code_on = [&](const Strings& before) {
    execute(joined(before, {clkiln_path, "build", SOURCE_FOLDER "/benchmarks/library.cl", "--target=sm_90"}));
    return latest_machine_code();
  };
  const std::string split = code_on({});
  clkiln({"clear"});
  const std::string whole = code_on({"taskset", "-c", "0"});
  EXPECT_THAT(split, HasSubstr("split-compile"));
  EXPECT_THAT(whole, Not(HasSubstr("split-compile")));
  const KernelInfos ours = kernels_of("", {}, split);
  EXPECT_GT(ours.size(), 1U);
  EXPECT_TRUE(std::ranges::equal(ours, kernels_of("", {}, whole), {}, &KernelInfo::isa, &KernelInfo::isa));
}

TEST_F(Nvidia, OnAFreshMachineGuessesStartNoDriverAndAreServedOnceTheProbeHasPassed) {
  if (allowed_cores() < 2) GTEST_SKIP() << "this needs two cores";
  Script script = builds_of(4);
  ship_plan_of(script);
  script.insert(script.begin() + 1, until_entries(4));
  EXPECT_EQ(layered(script).compiles, 1U);
  EXPECT_THAT(seen_by_driver(),
              testing::UnorderedElementsAre("start scripted_application", "context scripted_application",
                                            "start clkiln-worker", "context clkiln-worker"));
  EXPECT_THAT(explanation(), HasSubstr("3 built ahead, 3 used"));
}

TEST_F(Nvidia, GuessesAreNotServedWhereTheProbeFindsAnotherCall) {
  if (allowed_cores() < 2) GTEST_SKIP() << "this needs two cores";
  Script script = builds_of(2);
  ship_plan_of(script);
  write("assembler-option", "--fmad=false");
  script.insert(script.begin() + 1, {"shell", "for i in $(seq 900); do ls cache/probes/* && exit; sleep 0.05; done"});
  script.insert(script.begin() + 2, {"shell", "sleep 0.3"});
  layered(script);
  for (const StoredFile& file : stored_files(cache(), Part::entries))
    EXPECT_THAT(with_all_pieces({cache().root()}, read_entry(cache(), file.key).value()).machine_code,
                HasSubstr("fmad"));
  EXPECT_EQ(stored_files(cache(), Part::entries).size(), 2U);
}

TEST_F(Nvidia, OnAGpuInExclusiveModeOnlyACommandProbesAndWorkersThenWork) {
  if (allowed_cores() < 2) GTEST_SKIP() << "this needs two cores";
  write("exclusive", "yes");
  Script script = builds_of(3);
  ship_plan_of(script);
  script.push_back({"shell", "for i in $(seq 900); do grep -q 'start clkiln-worker' log && exit; sleep 0.05; done"});
  script.push_back({"shell", "sleep 0.3"});
  execute(application(script), {"OPENCL_LAYERS=" + layer_file});
  EXPECT_THAT(seen_by_driver(),
              AllOf(testing::Contains("start clkiln-worker"), Not(testing::Contains("context clkiln-worker"))));
  EXPECT_EQ(clkiln({"flush"}).status, 0);
  EXPECT_THAT(seen_by_driver(), testing::Contains("context clkiln-worker").Times(1));

  script = builds_of(3);
  for (Strings& build : script) build[2] = "-DOTHER";
  script.insert(script.begin() + 1, until_entries(6));
  EXPECT_EQ(layered(script).compiles, 0U);
  EXPECT_THAT(explanation(), HasSubstr("2 built ahead, 2 used"));
  EXPECT_THAT(seen_by_driver(), testing::Each(Not(HasSubstr("worker"))));
}

TEST_F(Nvidia, WarmNeedsNoContextAndAMachineWithoutTheGpuCanDoIt) {
  ship_plan_of(all_steps);
  const std::string expected = bare(application(all_steps)).output;
  probe();
  const Strings on_login_node{"CLKILN_CACHE_DIR=" + path("login")};
  EXPECT_THAT(without_gpu({"warm", "--target=sm_90", "--devices", "gpu", "plan"}, on_login_node).output,
              HasSubstr("3 built or up to date, 0 skipped, 0 failed"));
  EXPECT_THAT(clkiln({"warm", "plan"}).output, HasSubstr("3 built or up to date, 0 skipped, 0 failed"));
  EXPECT_THAT(seen_by_driver(), testing::Each(StartsWith("start ")));
  for (const std::string folder : {"login", "cache"}) {
    EXPECT_EQ(layered(all_steps, {"CLKILN_CACHE_DIR=" + path(folder)}).output, expected) << folder;
    EXPECT_EQ(read_counters(CacheFolder(path(folder))).hits, 3) << folder;
    EXPECT_THAT(seen_by_driver(), Not(testing::Contains(StartsWith("assembling")))) << folder;
  }
}

TEST_F(Nvidia, DoctorSaysWhoCompiles) {
  EXPECT_THAT(clkiln({"doctor", "--quick"}).output,
              AllOf(testing::ContainsRegex("its compiler 595[.0-9]+ compiles for --target"),
                    HasSubstr("it makes the driver's code for Stand-in GPU")));
}

}  // namespace
}  // namespace clkiln
