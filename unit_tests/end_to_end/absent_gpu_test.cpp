// GPUs that are not there: `build --target` and `warm --target`, with a driver that stands in for the GPU as the judge.
#include "runtime/cache/store/probe_result.h"
#include "runtime/cache/store/store.h"
#include "runtime/drivers/binaries.h"
#include "runtime/drivers/intel_gpu/container.h"
#include "runtime/support/envelope.h"
#include "tools/lib/binaries/intel_gpu/device_binary.h"
#include "tools/lib/binaries/reading.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

const std::string benchmark_kernels = SOURCE_FOLDER "/benchmarks/kernel.cl";
const std::string reads_image =
    "kernel void k(read_only image2d_t in, global float4* out) { *out = read_imagef(in, (int2)(0)); }";

/// Its steps show all that an entry must answer.
const Script many_steps{
    {"source", "p", "#warning w\nkernel __attribute__((vec_type_hint(int))) void k(global int* out) { *out = V; }"},
    {"build", "p", "-DV=3 -cl-kernel-arg-info"},
    {"queries", "p"},
    {"all-kernels", "p"},
    {"run", "p"},
    {"source", "a", writes_7},
    {"compile", "a", "-cl-std=CL2.0"},
    {"queries", "a"},
    {"link", "l", "", "a"},
    {"queries", "l"},
    {"run", "l"}};

class AbsentIntel : public OnIntelGpu {
 protected:
  /// As on a machine that has no GPU.
  Ran clkiln_without_gpu(const Strings& arguments, const std::string& cache = "cache") {
    Strings variables{"OCL_ICD_VENDORS=none", "CLKILN_CACHE_DIR=" + path(cache)};
    for (const std::string& entry :
         code_variables(find_driver_row("libigdrcl.so")->environment, joined(environment(), variables_)))
      variables.push_back(fmt::format("{}=", variable_name(entry)));
    return clkiln(arguments, variables);
  }
  static std::string newest() {
    return is_recent() && std::ranges::count(families(), "bmg") > 0 ? "bmg" : families().at(1);
  }

  static Strings code_in(const std::string& file) {
    Strings code;
    for (const KernelInfo& kernel : intel::decode_kernels(read_file(file))) code.push_back(kernel.isa);
    return code;
  }
  /// Expects the driver to take `file` as it is, and to find in it the code that it makes of `source` itself.
  void expect_drivers_code(const std::string& source, const std::string& file) {
    const Ran ran = bare(application({{"file", "p", source},
                                      {"build", "p", ""},
                                      {"save", "p", "theirs"},
                                      {"load", "q", file},
                                      {"build", "q", ""},
                                      {"save", "q", "loaded"}}));
    EXPECT_EQ(ran.output, "code 0\nbinaries some\ncode 0\nbinaries some\n");
    EXPECT_TRUE(read_file("loaded") == read_file(file)) << "the driver compiled it again";
    const BinaryParts members = members_of(read_file(file));
    EXPECT_TRUE(
        std::ranges::any_of(members.empty() ? BinaryParts{{"", read_file(file)}} : members, [&](const auto& member) {
          write("member", member.second);
          return code_in("member") == code_in("theirs");
        }));
  }
};

TEST_F(AbsentIntel, EachTargetGetsTheDriversOwnCodeAloneAndInOneArchive) {
  const Ran built =
      clkiln_without_gpu({"build", benchmark_kernels, "--target=" + join(families(), ","), "-o", "k.bin"});
  ASSERT_EQ(built.status, 0) << built.errors;
  const std::string shown = clkiln({"inspect", "--json", "k.bin"}).output;
  EXPECT_EQ(split(replace_all(shown, "\"name\": \"product\"", "\1"), "\1").size(), families().size() + 1);
  for (const std::string& name : families()) {
    SCOPED_TRACE(name);
    stand_in_for(name);
    const std::string own = fmt::format("k.{}.bin", name);
    EXPECT_TRUE(is_spirv(intel::intermediate_in(read_file(own))));
    expect_drivers_code(benchmark_kernels, own);
    const Ran ran = bare(application({{"load", "q", "k.bin"}, {"build", "q", ""}, {"save", "q", "chosen"}}));
    EXPECT_EQ(ran.output, "code 0\nbinaries some\n");
    EXPECT_TRUE(read_file("chosen") == read_file("k.bin") || code_in("chosen") == code_in(own));
  }
}

TEST_F(AbsentIntel, AKernelWithAnImageLoadsWithoutACompile) {
  write("k.cl", reads_image);
  ASSERT_EQ(clkiln_without_gpu({"build", "k.cl", "--target", newest()}).status, 0);
  stand_in_for(newest());
  expect_drivers_code("k.cl", "k.bin");
}

TEST_F(AbsentIntel, ATargetCanBeAnIdAnIpVersionOrAFamily) {
  if (newest() != "bmg") GTEST_SKIP() << "this needs Intel's driver 26";
  write("k.cl", writes_7);
  const auto targets_for = [&](const std::string& name) {
    const Ran ran = clkiln_without_gpu({"build", "k.cl", "--target", name, "--format=archive"});
    Strings lines = split(ran.errors + clkiln({"inspect", "k.bin"}).output, "\n");
    std::erase_if(lines, [](const std::string& line) { return !matches_any({"target*", "clkiln*"}, line); });
    return lines;
  };
  for (const char* name : {"0xE20B", "20.1.0", "BMG-G21"})
    EXPECT_THAT(targets_for(name), ElementsAre(HasSubstr("bmg 20.1.0")));
  EXPECT_THAT(targets_for("xe2"),
              testing::IsSupersetOf({HasSubstr("bmg 20.1"), HasSubstr("bmg 20.2"), HasSubstr("lnl 20.4")}));
  EXPECT_THAT(targets_for("skl,lnl,arl"), ElementsAre(HasSubstr("skl"), HasSubstr("lnl"), HasSubstr("arl")));
  EXPECT_THAT(targets_for("abacus").at(0), AllOf(HasSubstr("there is no target abacus"), HasSubstr("ptl")));
}

TEST_F(AbsentIntel, InspectCallsOutSpillsAndNamesTheTarget) {
  write("k.cl", spilling_kernel);
  const std::string name = std::ranges::count(families(), "tgllp") > 0 ? "tgllp" : "skl";
  stand_in_for(name);
  EXPECT_THAT(clkiln({"inspect", "k.cl", "--target", name}).output, HasSubstr("SPILLS"));
  for (const std::string format : {"binary", "zebin"}) {
    ASSERT_EQ(clkiln({"build", "k.cl", "--format=" + format}).status, 0);
    EXPECT_THAT(clkiln({"inspect", "k.bin"}).output,
                AllOf(HasSubstr(name), HasSubstr("simd width"), HasSubstr("SPILLS")))
        << format;
  }
}

TEST_F(AbsentIntel, AMachineWithoutTheGpuFillsTheCacheForOneWithIt) {
  layered(many_steps, {"CLKILN_CACHE_DIR=" + path("first"), "CLKILN_COMPILER=driver"});
  ASSERT_EQ(clkiln({"export", "recipes"}, {"CLKILN_CACHE_DIR=" + path("first")}).status, 0);
  EXPECT_THAT(clkiln_without_gpu({"warm", "--target", newest(), "recipes"}).errors, HasSubstr("export --devices-only"));

  stand_in_for(newest());
  ASSERT_EQ(clkiln({"export", "--devices-only", "gpu"}, {"CLKILN_CACHE_DIR=" + path("second")}).status, 0);
  EXPECT_LT(read_file("gpu").size(), 4000U);
  const Ran warmed = clkiln_without_gpu({"warm", "--target", newest(), "--devices", "gpu", "recipes"});
  EXPECT_THAT(warmed.output, HasSubstr("3 built or up to date, 0 skipped, 0 failed")) << warmed.errors;

  const Ran ran = layered(many_steps, {"CLKILN_COMPILER=driver"});
  EXPECT_EQ(ran.output, bare(application(many_steps)).output);
  EXPECT_EQ(ran.compiles, 0U);
  EXPECT_EQ(counters().hits, 3);
  EXPECT_THAT(clkiln({"verify", "--rebuild"}).output, HasSubstr(" 0 differ"));

  stand_in_for(families().at(0));
  layered(many_steps, {"CLKILN_BUILD_AHEAD=off"});
  EXPECT_EQ(counters().hits, 3) << "another GPU got these entries";
}

TEST_F(AbsentIntel, ADescriptionThatDoesNotFitIsRefused) {
  stand_in_for(newest());
  layered(Script{{"result", writes_7, ""}});
  const std::string key = stored_files(cache(), Part::probes).at(0).key;
  const auto good = unseal<ProbeResult>(read_file(cache().path(Part::probes, key)));
  const auto warm_with = [&](const auto& change) {
    ProbeResult probed = good;
    change(probed);
    cache().write(Part::probes, key, seal(probed));
    const Ran ran = clkiln_without_gpu({"warm", "--target", newest()});
    return fmt::format("{} {}", ran.status, ran.errors);
  };
  EXPECT_EQ(warm_with([](ProbeResult&) {}), "0 ");
  for (const auto& [change, cause] : std::vector<std::pair<void (*)(ProbeResult&), std::string>>{
           {[](ProbeResult& one) { one.device.compiler_build = "other"; }, "another build of the compiler"},
           {[](ProbeResult& one) { one.device.variables.emplace_back("IGC_A=1"); }, "IGC_A="},
           {[](ProbeResult& one) { one.objection = "they differ"; }, "they differ"},
           {[](ProbeResult& one) { one.target.internal_options[1] += " -load x"; }, "-load"},
           {[](ProbeResult& one) { one.target.internal_options.clear(); }, "damaged"}})
    EXPECT_THAT(warm_with(change), AllOf(StartsWith("1 "), HasSubstr(cause)));
}

class AbsentAmd : public Machine {
 protected:
  TestDriver driver() const override { return usual_driver(); }
};

TEST_F(AbsentAmd, ThreeFamiliesGetTheDriversOwnCodeAndInspectShowsIt) {
  write("k.cl",
        "kernel void k(global float16* v, int n) {\n  local float tile[32];\n  float16 a[24];\n"
        "  tile[n] = v->x;\n  barrier(CLK_LOCAL_MEM_FENCE);\n"
        "  _Pragma(\"unroll\") for (int j = 0; j < 24; ++j) a[j] = v[get_global_id(0) + j];\n"
        "  while (n--) _Pragma(\"unroll\") for (int j = 0; j < 24; ++j) a[j] *= a[(j + 1) % 24] + tile[n];\n"
        "  _Pragma(\"unroll\") for (int j = 0; j < 24; ++j) v[get_global_id(0) + j] = a[j];\n}\n");
  const Ran built = clkiln({"build", "k.cl", "--target=gfx906,gfx1030,gfx1100"});
  if (driver().lists_devices) {
    EXPECT_THAT(built.errors, HasSubstr("install rocm-opencl-icd"));
    GTEST_SKIP() << "the rest needs AMD's driver";
  }
  EXPECT_EQ(built.errors, "");
  for (const std::string name : {"gfx906", "gfx1030", "gfx1100"}) {
    const std::string ours = fmt::format("k.{}.bin", name);
    const Ran ran = execute(application({{"file", "p", "k.cl"},
                                         {"build", "p", ""},
                                         {"save", "p", "theirs"},
                                         {"load", "q", ours},
                                         {"build", "q", ""},
                                         {"run", "q"}}),
                            {"TEST_ABSENT_DEVICE=" + name});
    EXPECT_THAT(ran.output, StartsWith("code 0\nbinaries some\ncode 0\nresult")) << name;
    EXPECT_TRUE(read_elf(read_file(ours)).find(".text")->bytes == read_elf(read_file("theirs")).find(".text")->bytes)
        << name;
    const ProgramInfo program = decode_binary(read_file(ours)).value_or(ProgramInfo());
    EXPECT_EQ(program.target, name);
    EXPECT_EQ(program.kernels.at(0).local_bytes, 128U);
    EXPECT_GT(program.kernels.at(0).registers, 60U);
    EXPECT_THAT(clkiln({"inspect", ours}).output,
                AllOf(HasSubstr("SPILLS"), HasSubstr("scalar registers"), HasSubstr("global float16* v")));
  }
  EXPECT_THAT(clkiln({"build", "k.cl", "--target=gfx1"}).errors,
              AllOf(HasSubstr("no target gfx1"), HasSubstr("gfx1100")));
  EXPECT_THAT(clkiln({"build", "--list"}).output, HasSubstr(" gfx1100"));
}

TEST_F(AbsentAmd, WarmMakesTheEntriesOfADescribedDevice) {
  if (driver().lists_devices) GTEST_SKIP() << "this needs AMD's driver";
  const Strings elsewhere{"CLKILN_CACHE_DIR=" + path("first")};
  layered(many_steps, elsewhere);
  ASSERT_EQ(clkiln({"export", "recipes"}, elsewhere).status, 0);
  variables_.emplace_back("TEST_ABSENT_DEVICE=gfx1100");
  ASSERT_EQ(clkiln({"export", "--devices-only", "gpu"}, elsewhere).status, 0);
  const Ran warmed = clkiln({"warm", "--target=gfx1100", "--devices", "gpu", "recipes"});
  EXPECT_EQ(warmed.errors, "");
  const Ran ran = layered(many_steps);
  EXPECT_EQ(ran.output, bare(application(many_steps)).output);
  EXPECT_EQ(ran.compiles, 0U);
}

}  // namespace
}  // namespace clkiln
