#include "runtime/pipeline/runtime.h"
#include "runtime/support/envelope.h"
#include "runtime/support/os/system.h"
#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

class BackEndChoice : public InFolder {
 protected:
  static Device device_on(std::string_view library) {
    const DriverRow* row = find_driver_row(library);
    return {nullptr, std::make_shared<Driver>(Driver{.row = row, .known = true, .variables_at_start = environment()}),
            "a device"};
  }
  void probe_finds(const std::string& objection, const std::string& target) const {
    const CacheFolder cache(path("cache"));
    ASSERT_EQ(cache.prepare(), "");
    cache.write(Part::probes, probe_key(description_of({}, gpu_)), seal(ProbeResult{objection, {target}}));
  }
  /// Who compiles, whether its key is not the driver's, and the reason.
  std::string choice(CompilerChoice setting, BuildRequest::Fields fields = {}) const {
    const Dispatch no_driver{};
    Runtime runtime(no_driver, {.cache_dir = path("cache"), .compiler = setting});
    if (fields.devices.empty()) fields.devices = {gpu_};
    const BackEnd chosen = runtime.back_ends.choose_back_end(BuildRequest(std::move(fields)));
    const char* who = chosen.compiler == nullptr                       ? "nobody"
                      : chosen.compiler == &runtime.back_ends.driver() ? "driver"
                                                                       : "helper";
    return fmt::format("{}{}: {}", who, chosen.may_differ_from_driver ? " alone" : "", chosen.reason);
  }

  Device gpu_ = device_on("libigdrcl.so");
};

TEST_F(BackEndChoice, ByItselfItTakesIgcOnlyWhereAProbeCoversTheStep) {
  EXPECT_EQ(choice(CompilerChoice::automatic), "driver: the driver compiled, since IGC is not probed yet");
  probe_finds("", "dg2");
  EXPECT_THAT(choice(CompilerChoice::automatic), StartsWith("helper: "));
  EXPECT_EQ(choice(CompilerChoice::driver), "driver: ");
  EXPECT_EQ(choice(CompilerChoice::automatic, {.devices = {device_on("libpocl.so")}}), "driver: ");
  EXPECT_EQ(choice(CompilerChoice::automatic, {.devices = {gpu_, gpu_}}), "driver: ");
  EXPECT_EQ(choice(CompilerChoice::automatic, {.purpose = ApplicationStep{.in_place = true}}), "driver: ");
  EXPECT_EQ(choice(CompilerChoice::automatic, {.purpose = ApplicationStep{.driver_only = true}}), "driver: ");
  EXPECT_EQ(choice(CompilerChoice::automatic, {.recipe = {.language = Language::binary}}), "driver: ");
  EXPECT_THAT(choice(CompilerChoice::automatic, {.recipe = {.options = "-cl-odd"}}),
              AllOf(StartsWith("driver: "), HasSubstr("-cl-odd is not matched")));
  EXPECT_THAT(choice(CompilerChoice::automatic, {.recipe = {.internal_options = "-cl-kernel-debug-enable"}}),
              StartsWith("helper alone: "));
  probe_finds("they differ", "dg2");
  EXPECT_EQ(choice(CompilerChoice::automatic), "driver: the driver compiled, since they differ");
}

TEST_F(BackEndChoice, InsistingGivesAnotherKeyWhereTheCodeMayDifferAndFailsWhereIgcCannotWork) {
  probe_finds("", "dg2");
  EXPECT_THAT(choice(CompilerChoice::igc), StartsWith("helper: "));
  EXPECT_THAT(choice(CompilerChoice::igc, {.recipe = {.options = "-cl-odd"}}), StartsWith("helper alone: "));
  EXPECT_THAT(choice(CompilerChoice::driver, {.targets = {Target{"dg2", 1}}}), StartsWith("helper alone: "));
  EXPECT_THAT(choice(CompilerChoice::igc, {.devices = {device_on("libpocl.so")}}),
              AllOf(StartsWith("nobody: "), HasSubstr("not an Intel GPU")));
  probe_finds("it is not in the table", "");
  EXPECT_EQ(choice(CompilerChoice::igc), "nobody: compiler is igc, but it is not in the table");
}

TEST_F(BackEndChoice, NvidiasCompilerGetsWhatTheDriverHandsOnUnread) {
  gpu_ = device_on("libnvidia-opencl.so.1");
  probe_finds("", "sm_90");
  const auto choice_for = [&](const std::string& options, const Strings& sources = {"kernel void k() {}"}) {
    return choice(CompilerChoice::automatic, {.recipe = {.sources = sources, .options = options}});
  };
  for (const char* options : {"", "-w -I\"/a b\" -DX=-1 -I /my-cl-app", "-cl-nv-maxrregcount=40 -cl-opt-disable"})
    EXPECT_EQ(choice_for(options), "helper: compiled by NVIDIA's compiler") << options;
  for (const char* options : {"-cl-nv-arch sm_80", "-I -cl-nv-verbose", "-cl-nv-maxrregcount=0x20", "-cl-std=CL1.0",
                              "-DX=\"a -cl-opt-disable\"", "-DX='a' -cl-opt-disable", "-w\t-cl-nv-verbose"})
    EXPECT_THAT(choice_for(options), StartsWith("driver: the driver compiled, since ")) << options;
  EXPECT_THAT(choice_for("", {std::string("int a;\0", 7), "int b;"}), HasSubstr("NUL"));
  EXPECT_THAT(choice_for("", {std::string("int a;\0", 7)}), StartsWith("helper: "));
  const Recipe debugged{.sources = {"int a;"}, .options = "-g", .internal_options = "-cl-kernel-debug-enable"};
  EXPECT_THAT(choice(CompilerChoice::automatic, {.recipe = debugged, .devices = {gpu_, gpu_}}), StartsWith("helper: "));
  EXPECT_THAT(choice(CompilerChoice::igc), HasSubstr("not an Intel GPU"));
  EXPECT_THAT(choice(CompilerChoice::nvidia, {.devices = {device_on("libigdrcl.so")}}), HasSubstr("not an NVIDIA GPU"));
}

}  // namespace
}  // namespace clkiln
