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
    cache.write(Part::probes, probe_key(gpu_), seal(ProbeResult{objection, {target}}));
  }
  /// Who compiles, whether its key is IGC's own, and the reason.
  std::string choice(CompilerChoice setting, BuildRequest::Fields fields = {}) const {
    const Dispatch no_driver{};
    Runtime runtime(no_driver, {.cache_dir = path("cache"), .compiler = setting});
    if (fields.devices.empty()) fields.devices = {gpu_};
    const BackEnd chosen = runtime.back_ends.choose_back_end(BuildRequest(std::move(fields)));
    const char* who = chosen.compiler == nullptr                       ? "nobody"
                      : chosen.compiler == &runtime.back_ends.driver() ? "driver"
                                                                       : "IGC";
    return fmt::format("{}{}: {}", who, chosen.igc_only ? " alone" : "", chosen.reason);
  }

  const Device gpu_ = device_on("libigdrcl.so");
};

TEST_F(BackEndChoice, ByItselfItTakesIgcOnlyWhereAProbeCoversTheStep) {
  EXPECT_EQ(choice(CompilerChoice::automatic), "driver: ");
  probe_finds("", "dg2");
  EXPECT_THAT(choice(CompilerChoice::automatic), StartsWith("IGC: "));
  EXPECT_EQ(choice(CompilerChoice::driver), "driver: ");
  EXPECT_EQ(choice(CompilerChoice::automatic, {.devices = {device_on("libpocl.so")}}), "driver: ");
  EXPECT_EQ(choice(CompilerChoice::automatic, {.devices = {gpu_, gpu_}}), "driver: ");
  EXPECT_EQ(choice(CompilerChoice::automatic, {.purpose = ApplicationStep{.in_place = true}}), "driver: ");
  EXPECT_EQ(choice(CompilerChoice::automatic, {.purpose = ApplicationStep{.driver_only = true}}), "driver: ");
  EXPECT_EQ(choice(CompilerChoice::automatic, {.recipe = {.language = Language::binary}}), "driver: ");
  EXPECT_THAT(choice(CompilerChoice::automatic, {.recipe = {.options = "-cl-odd"}}),
              AllOf(StartsWith("driver: "), HasSubstr("-cl-odd is not matched")));
  EXPECT_THAT(choice(CompilerChoice::automatic, {.recipe = {.internal_options = "-cl-kernel-debug-enable"}}),
              StartsWith("IGC alone: "));
  probe_finds("they differ", "dg2");
  EXPECT_EQ(choice(CompilerChoice::automatic), "driver: the driver compiled, since they differ");
}

TEST_F(BackEndChoice, InsistingGivesAnotherKeyWhereTheCodeMayDifferAndFailsWhereIgcCannotWork) {
  probe_finds("", "dg2");
  EXPECT_THAT(choice(CompilerChoice::igc), StartsWith("IGC: "));
  EXPECT_THAT(choice(CompilerChoice::igc, {.recipe = {.options = "-cl-odd"}}), StartsWith("IGC alone: "));
  EXPECT_THAT(choice(CompilerChoice::driver, {.targets = {Target{"dg2", 1}}}), StartsWith("IGC alone: "));
  EXPECT_THAT(choice(CompilerChoice::igc, {.devices = {device_on("libpocl.so")}}),
              AllOf(StartsWith("nobody: "), HasSubstr("not an Intel GPU")));
  probe_finds("it is not in the table", "");
  EXPECT_EQ(choice(CompilerChoice::igc), "nobody: compiler is igc, but it is not in the table");
}

}  // namespace
}  // namespace clkiln
