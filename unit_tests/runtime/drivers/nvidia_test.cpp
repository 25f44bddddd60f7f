// NVIDIA's row, on a fake driver. end_to_end/nvidia_test.cpp has its compiler.
#include "runtime/pipeline/run.h"
#include "unit_tests/support/fake_driver.h"
#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

using NvidiasRow = InFolder;

TEST_F(NvidiasRow, TheDriverLearnsOfAHitsOptionAgainstWarningsOnlyBesideWerror) {
  ASSERT_EQ(CacheFolder(path("cache")).prepare(), "");
  testing::NiceMock<FakeDriver> driver;
  Runtime runtime{driver.table, {.cache_dir = path("cache"), .max_size = 1 << 30}, Destination()};
  const Device gpu{driver.devices[0],
                   std::make_shared<Driver>(Driver{find_driver_row("libnvidia-opencl.so.1"), true, "", "one"}), "",
                   "H"};
  Strings compiled;
  ON_CALL(driver, compile).WillByDefault([&](const std::string& options) {
    compiled.push_back(options);
    return CL_SUCCESS;
  });
  for (const char* options : {"-w -DA", "-w -DA", "-DB", "-Werror", "-DC"})
    std::ignore =
        run(runtime, BuildRequest({{.sources = {"kernel void k() {}"}, .options = options}, driver.context, {gpu}}));
  EXPECT_THAT(compiled, ElementsAre("-w -DA", "-DB", "-w", "-Werror", "-DC"));
}

}  // namespace
}  // namespace clkiln
