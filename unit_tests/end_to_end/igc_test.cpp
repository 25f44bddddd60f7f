// Intel GPUs: our call of IGC against the driver's, and what IGC's troubles do to an application.
#include "runtime/cache/store/store.h"
#include "runtime/drivers/binaries.h"
#include "runtime/drivers/intel_gpu/container.h"
#include "runtime/support/envelope.h"
#include "tools/lib/binaries/intel_gpu/device_binary.h"
#include "tools/lib/binaries/kernel_info.h"
#include "tools/lib/binaries/reading.h"
#include "tools/lib/upkeep/stored_files.h"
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

TEST_F(Igc, WhatItCompilesForAShardCountsAsBuilt) {
  layered(Script{{"result", writes_7, ""}});
  clkiln({"export", "--recipes-only", "recipes"});
  remove_tree("cache/entries");
  EXPECT_THAT(clkiln({"warm", "--shard", "0/1", "recipes"}, {"CLKILN_COMPILER=igc"}).output,
              HasSubstr("1 built, 0 there already"));
}

TEST_F(Igc, ASettingThatChangesTheDriversCallOfIgcChangesOursToo) {
  const std::string source = "kernel void k(global int* out) { out[get_global_id(0)] = 1; }";
  const auto code = [&] { return comparable_parts(read_file("p.bin")); };
  bare(application(saving(source)));
  const auto usual = code();
  variables_.emplace_back("DisableStatelessToStatefulOptimization=1");
  bare(application(saving(source)));
  const auto theirs = code();
  EXPECT_TRUE(theirs != usual);
  EXPECT_EQ(insisting(saving(source)).compiles, 0U);
  EXPECT_TRUE(code() == theirs);
}

TEST_F(Igc, ADriverThatChangesTheOptionsKeepsItsBuilds) {
  if (std::ranges::count(families(), "bmg") == 0) GTEST_SKIP() << "only Intel's driver 26 has such a setting";
  variables_.emplace_back("ForceAutoGrfCompilationMode=1");
  EXPECT_THAT(clkiln({"export", "--devices-only", "bundle"}).errors, HasSubstr("IGC"));
  EXPECT_EQ(layered(Script{{"result", writes_v, "-DV=2"}}).compiles, 1U);
  EXPECT_THAT(clkiln({"explain"}).output, HasSubstr("the driver compiled, since"));
}

TEST_F(Igc, ALibraryThatIsNotIgcIsNamedWithItsPackages) {
  for (const char* name : {"lib/libigc.so.1", "lib/libigc.so.2"}) write(name, read_file(counting_layer));
  write("k.cl", writes_7);
  const Ran ran = clkiln({"build", "k.cl", "--target", families().at(0)}, {"LD_LIBRARY_PATH=" + path("lib")});
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.errors, HasSubstr("install libigc"));
}

TEST_F(Igc, InsistingWhereItCannotWorkSaysWhy) {
  if (is_recent()) GTEST_SKIP() << "this needs PoCL";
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
  layered(Script{{"result", writes_v, "-DV=1"}});
  for (const auto& [source, complaint] : {std::pair{"#pragma clang __debug overflow_stack\n", "IGC "},
                                          {"#include \"never.h\"\n", "IGC did not answer"}}) {
    const Ran ran = layered(Script{{"source", "p", source},
                                   {"build", "p", "-I ."},
                                   {"queries", "p"},
                                   {"source", "q", writes_7},
                                   {"build", "q", ""}},
                            {"CLKILN_IGC_TIMEOUT=4s", "CLKILN_MODE=refresh"});
    EXPECT_THAT(ran.output, AllOf(StartsWith("code -11"), HasSubstr(complaint), testing::EndsWith("code 0\n")));
    EXPECT_EQ(ran.compiles, 0U);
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
  if (std::ranges::count(families(), "pvc") == 0) return;
  stand_in_for("pvc");
  EXPECT_THAT(insisting(with(8)).output, StartsWith("code -11"));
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
  for (const std::string& format : is_recent() ? Strings{""} : Strings{"", "-cl-intel-allow-zebin"}) {
    execute(application({{"source", "p", source}, {"build", "p", "-cl-kernel-arg-info"}, {"save", "p", "p.bin"}}),
            {"InjectInternalBuildOptions=" + format});
    const std::string binary = read_file("p.bin");
    EXPECT_EQ(is_elf(intel::device_binary_in(binary)), is_recent() || !format.empty());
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

TEST_F(Igc, AProgramWithoutKernelsStillBuildsAfterAnUnusedMacro) {
  variables_.emplace_back("CLKILN_COMPILER=igc");
  const auto with = [](const char* options) {
    return Script{{"source", "p", "int f(void) { return 1; }\n"}, {"build", "p", options}};
  };
  layered(with(""));
  EXPECT_EQ(layered(with("-DV=7")).output, bare(application(with("-DV=7"))).output);
}

TEST_F(Igc, AZebinTellsOfWalkOrdersBlocksAndSpills) {
  const auto kernels_for = [&](const Strings& arguments) {
    const Ran ran = clkiln(joined({"build", "--format=zebin", "-o", "k.bin"}, arguments));
    EXPECT_EQ(ran.status, 0) << ran.errors;
    return intel::decode_kernels(read_file("k.bin"));
  };
  write("spills.cl", spilling_kernel);
  const KernelInfo spilling = kernels_for({"spills.cl"}).at(0);
  EXPECT_EQ(spilling.spills, is_recent() ? std::optional(true) : std::nullopt);  // before, only the log told
  EXPECT_GT(spilling.scratch_bytes, 0U);

  // Since 2023, IGC puts its own order in place of the one asked for.
  EXPECT_EQ(kernels_for({SOURCE_FOLDER "/unit_tests/fixtures/bitcode/walk-order.bc"}).at(0).walk_order,
            (is_recent() ? KernelInfo::Triple{0, 1, 2} : KernelInfo::Triple{1, 0, 2}));

  write("blocks.cl",
        is_recent() ? "kernel void k(global int* out) { int (^f)(int) = ^(int x) { return x + *out; }; *out = f(2); }"
                    : "kernel void k(global int* out) {\n  enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ "
                      "*out = 1; });\n}");
  write("more.cl", "kernel void k_dispatch_9(global int* out) { *out = 1; }");
  if (!is_recent()) stand_in_for("skl");  // no later IGC can enqueue a block
  std::map<std::string, bool> is_block;
  for (const KernelInfo& kernel : kernels_for({"blocks.cl", "more.cl", "--", "-cl-std=CL2.0", "-cl-kernel-arg-info"}))
    is_block[kernel.name] = kernel.origin == KernelInfo::Origin::block;
  std::map<std::string, bool> expected{{"k", false}, {"k_dispatch_9", false}};
  if (!is_recent()) expected["k_dispatch_0"] = true;
  EXPECT_EQ(is_block, expected);
}

// The programs are those of clFFT, or of the bundle TEST_PROGRAMS. TEST_ALL_TARGETS=1 compares them on every family.
TEST_F(Igc, RealKernelsComeOutByteForByteAsFromTheDriver) {
  const bool all = !variable("TEST_ALL_TARGETS").empty();
  if (is_recent()) {
    NEEDS(clkiln({"import", variable("TEST_PROGRAMS")}).status == 0, "TEST_PROGRAMS, which scripts/test-drivers makes");
  } else {
    for (const Strings& command :
         all ? std::vector{ffmpeg_filters, clfft_client, {"clblast_test_xaxpy"}} : std::vector<Strings>{clfft_client})
      layered(command, pocl().variables);
  }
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
  for (const std::string& name : families()) {
    if (!all && !matches_any({"skl", "dg2", "bmg"}, name)) continue;
    stand_in_for(name);
    ++compared;
    const Strings theirs = code(bare(application(script)));
    ASSERT_EQ(clkiln({"export", "--devices-only", "probed"}).status, 0) << name;
    const Ran ran = layered(script, {"CLKILN_BUILD_AHEAD=off"});  // so that the last event is a build
    EXPECT_EQ(ran.compiles, 0U);
    EXPECT_TRUE(code(ran) == theirs) << name;
    EXPECT_THAT(clkiln({"explain", "-n", "1"}).output, HasSubstr("compiled by IGC")) << name;
    const auto built = std::ranges::count_if(theirs, is_driver_binary);
    EXPECT_GT(built, 0) << name;
    fmt::print("{}: {} of {} programs built, and compared\n", name, built, binaries.size());
  }
  EXPECT_GT(compared, 0U);
}

}  // namespace
}  // namespace clkiln
