// Intel GPUs: our call of IGC against the driver's, and what IGC's troubles do to an application.
#include "runtime/cache/store/probe_result.h"
#include "runtime/cache/store/store.h"
#include "runtime/drivers/intel_gpu/container.h"
#include "runtime/drivers/intel_gpu/targets.h"
#include "runtime/model/kernel_info.h"
#include "runtime/support/envelope.h"
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

class Igc : public OnIntelGpu {
 protected:
  Ran insisting(const Script& script, Strings variables = {}) {
    variables.emplace_back("CLKILN_COMPILER=igc");
    return layered(script, variables);
  }
  static Script saving(const std::string& source, const std::string& options = "") {
    return {{"source", "p", source}, {"build", "p", options}, {"queries", "p"}, {"save", "p", "p.bin"}};
  }
};

TEST_F(Igc, TheDriverCompilesUntilTheProbeHasAnsweredAndForOptionsThatAreNotMatched) {
  EXPECT_EQ(layered(Script{{"result", writes_v, "-DV=1"}}).compiles, 1U);
  EXPECT_EQ(layered(Script{{"result", writes_v, "-DV=2"}}).compiles, 0U);
  EXPECT_EQ(layered(Script{{"result", writes_v, "-DV=2 -cl-intel-256-GRF-per-thread"}}).compiles, 1U);
  EXPECT_THAT(clkiln({"explain"}).output,
              AllOf(HasSubstr("compiled by IGC"), HasSubstr("-cl-intel-256-GRF-per-thread is not matched")));
  layered(Script{{"result", writes_v, "-DV=2"}}, {"CLKILN_COMPILER=driver"});
  EXPECT_EQ(counters().hits, 1) << "equal back ends share their entries";
}

TEST_F(Igc, ADriverThatMakesOtherCodeKeepsItsBuilds) {
  variables_.emplace_back("DisableStatelessToStatefulOptimization=1");
  layered(Script{{"result", writes_v, "-DV=1"}});
  EXPECT_EQ(layered(Script{{"result", writes_v, "-DV=2"}}).compiles, 1U);
  EXPECT_THAT(clkiln({"explain"}).output, HasSubstr("different code"));
}

TEST_F(Igc, InsistingWhereItCannotWorkSaysWhy) {
  const Ran ran = insisting(saving(writes_7), pocl().variables);
  EXPECT_THAT(ran.errors, HasSubstr("is not an Intel GPU"));
  EXPECT_THAT(ran.output, AllOf(StartsWith("code -11"), HasSubstr("is not an Intel GPU")));
}

TEST_F(Igc, BadSpirvFailsOneBuildOnly) {
  write_spirv("k.spv");
  write("cut.spv", read_file("k.spv").substr(0, 120));
  const Ran ran = insisting(
      {{"il", "p", "cut.spv"}, {"build", "p", ""}, {"queries", "p"}, {"il", "q", "k.spv"}, {"build", "q", ""}});
  EXPECT_THAT(ran.output,
              AllOf(StartsWith("code -11"), HasSubstr("SPIR-V is not valid"), testing::EndsWith("code 0\n")));
}

TEST_F(Igc, ACrashOrAHangFailsOneBuildOnly) {
  ASSERT_EQ(mkfifo("never.h", 0600), 0);
  for (const auto& [source, complaint] : {std::pair{"#pragma clang __debug overflow_stack\n", "IGC "},
                                          {"#include \"never.h\"\n", "IGC did not answer"}}) {
    const Ran ran = insisting({{"source", "p", source},
                               {"build", "p", "-I ."},
                               {"queries", "p"},
                               {"source", "q", writes_7},
                               {"build", "q", ""}},
                              {"CLKILN_IGC_TIMEOUT=5s"});
    EXPECT_THAT(ran.output, AllOf(StartsWith("code -11"), HasSubstr(complaint), testing::EndsWith("code 0\n")));
  }
  write("broken.bc", "BC\xc0\xde" + std::string(60, 'x'));
  EXPECT_THAT(insisting({{"il", "p", "broken.bc"}, {"build", "p", ""}}).output, StartsWith("code -11"));
}

TEST_F(Igc, AHelperThatCannotStartLeavesTheBuildToTheDriver) {
  layered(Script{{"result", writes_v, "-DV=1"}});
  write("alone/lib/libclkiln.so", read_file(layer_file));
  const Strings without_worker{fmt::format("OPENCL_LAYERS={}:{}", counting_layer, path("alone/lib/libclkiln.so"))};
  const Script script{{"result", writes_v, "-DV=2"}};
  for (const char* mode : {"CLKILN_MODE=off", "CLKILN_MODE=on"}) {
    const Ran ran = layered(script, {without_worker[0], mode});
    expect_result(ran, 2);
    EXPECT_EQ(ran.compiles, 1U);
  }
  EXPECT_EQ(counters().errors, 1);
  EXPECT_THAT(clkiln({"explain"}).output, HasSubstr("the driver compiled, since IGC cannot start"));
  EXPECT_EQ(layered(script, without_worker).compiles, 0U);
  EXPECT_THAT(insisting({{"result", writes_v, "-DV=3"}}, without_worker).output, StartsWith("build error -11"));
}

TEST_F(Igc, AnApplicationMayCloseTheHelpersSocket) {
  EXPECT_EQ(
      insisting({{"source", "p", writes_v}, {"build", "p", "-DV=1"}, {"close-descriptors"}, {"build", "p", "-DV=2"}})
          .output,
      "code 0\ncode 0\n");
}

TEST_F(Igc, ASubGroupSizeThatTheTargetLacksIsABuildError) {
  const auto with = [](int size) {
    return saving(fmt::format("__attribute__((intel_reqd_sub_group_size({}))) {}", size,
                              "kernel void k(global int* o) { *o = 1; }"));
  };
  EXPECT_THAT(insisting(with(12)).output, AllOf(StartsWith("code -11"), HasSubstr("sub group size")));
  EXPECT_THAT(insisting(with(8)).output, StartsWith("code 0"));
  EXPECT_THAT(insisting(with(8), {"ProductFamilyOverride=pvc"}).output, StartsWith("code -11"));
}

TEST_F(Igc, AnUndefinedFunctionFailsAsItDoesBare) {
  const Script script{{"source", "p", "int f(void);\nkernel void k(global int* out) { *out = f(); }"},
                      {"build", "p", ""},
                      {"queries", "p"},
                      {"run", "p"}};
  EXPECT_EQ(insisting(script).output, bare(application(script)).output);
}

TEST_F(Igc, BothFormatsTellWhatIsInAKernel) {
  const std::string source = R"(
__attribute__((reqd_work_group_size(16,2,1), work_group_size_hint(4,1,1), vec_type_hint(float4), intel_reqd_sub_group_size(16)))
kernel void k(global const int* restrict in, write_only image2d_t picture, uint n) {
  local int tile[32];
  tile[get_local_id(0)] = *in;
  barrier(CLK_LOCAL_MEM_FENCE);
  write_imagei(picture, (int2)(0), tile[n]);
})";
  for (const std::string format : {"", "-cl-intel-allow-zebin"}) {
    execute(application({{"source", "p", source}, {"build", "p", "-cl-kernel-arg-info"}, {"save", "p", "p.bin"}}),
            {"InjectInternalBuildOptions=" + format});
    const std::string binary = read_file("p.bin");
    EXPECT_EQ(is_elf(intel::device_binary_in(binary)), !format.empty());
    const KernelInfo kernel = intel::decode_kernels(binary).at(0);
    EXPECT_EQ(kernel.name, "k");
    EXPECT_THAT(kernel.required_work_group_size, ElementsAre(16, 2, 1));
    EXPECT_THAT(kernel.work_group_size_hint, ElementsAre(4, 1, 1));
    EXPECT_EQ(kernel.vector_type_hint, "float4");
    EXPECT_THAT((std::array{kernel.required_sub_group_size, kernel.simd_width, kernel.registers, kernel.local_bytes,
                            kernel.barriers}),
                ElementsAre(16, 16, 128, 128, 1));
    EXPECT_GT(kernel.isa.size(), 100U);
    Strings arguments;
    for (const ArgumentInfo& a : kernel.arguments)
      arguments.push_back(join({a.address_space, a.access, a.qualifiers, a.base_type, a.name}, "|"));
    EXPECT_THAT(arguments, ElementsAre("global||const restrict|int*|in", "global|write_only||image2d_t|picture",
                                       "private|||uint|n"));
    for (size_t size = 0; size < binary.size(); size += 97)
      EXPECT_NE(error_of([&] { intel::decode_kernels(binary.substr(0, size)); }), "") << size;
  }
}

// TEST_ALL_TARGETS=1 compares every program of the three applications on every target, which takes minutes.
TEST_F(Igc, RealKernelsComeOutByteForByteAsFromTheDriver) {
  const bool all = !variable("TEST_ALL_TARGETS").empty();
  for (const Strings& command :
       all ? std::vector{ffmpeg_filters, clfft_client, {"clblast_test_xaxpy"}} : std::vector<Strings>{clfft_client})
    layered(command, pocl().variables);
  Script script;
  Strings binaries;
  for (const StoredFile& file : stored_files(cache(), Part::recipes)) {
    const Recipe recipe = read_record<StoredRecipe>(cache().path(Part::recipes, file.key))->recipe;
    write(file.key, recipe.text());
    script.insert(script.end(), {{"file", "p", file.key},
                                 {"build", "p", recipe.options},
                                 {"save", "p", binaries.emplace_back(file.key + ".bin")}});
  }
  const auto code = [&](const Ran& ran) {
    Strings codes{ran.output};
    for (const std::string& name : binaries) {
      codes.push_back(intel::device_binary_in(read_file(name)));
      unlink(name.c_str());
    }
    return codes;
  };
  ASSERT_THAT(binaries, Not(IsEmpty()));
  size_t compared = 0;
  for (const std::string& name : intel::early_target_names()) {
    if (!all && !matches_any("skl dg2", name)) continue;
    if (!stand_in_for(name)) continue;
    ++compared;
    const Strings theirs = code(bare(application(script)));
    const Ran ran = insisting(script);
    EXPECT_EQ(ran.compiles, 0U);
    EXPECT_TRUE(code(ran) == theirs) << name;
    const auto built = std::ranges::count_if(theirs, intel::is_patch_tokens);
    EXPECT_GT(built, 0) << name;
    fmt::print("{}: {} of {} programs built, and compared\n", name, built, binaries.size());
  }
  const std::vector<StoredFile> probes = stored_files(cache(), Part::probes);
  EXPECT_EQ(probes.size(), compared);
  for (const StoredFile& file : probes)
    EXPECT_EQ(unseal<ProbeResult>(read_file(cache().path(Part::probes, file.key))).objection, "");
}

}  // namespace
}  // namespace clkiln
