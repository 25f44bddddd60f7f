// NVIDIA's row and hook, on a fake driver and a fake libcuda.
#include <dlfcn.h>

#include "runtime/build/run.h"
#include "runtime/cache/store/store.h"
#include "runtime/worker/tasks.h"
#include "unit_tests/support/fake_driver.h"
#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

class NvidiaFinisher : public InFolder {
 protected:
  void SetUp() override {
    ASSERT_EQ(CacheFolder(path("cache")).prepare(), "");
    ASSERT_NE(dlopen(BUILD_FOLDER "/fake/libcuda.so.1", RTLD_NOW), nullptr) << dlerror();
  }
  BuildResult build(const std::string& options) {
    return run(runtime_,
               BuildRequest({{.sources = {"kernel void k() {}"}, .options = options}, driver_.context, {gpu_}}));
  }
  /// Does the work of the one job in the spool, and returns what it has to say.
  std::string finish_job() {
    const std::string file =
        runtime_.cache.folder().path(Part::spool, stored_files(runtime_.cache.folder(), Part::spool).at(0).key);
    Event event;
    add_machine_code(
        runtime_, std::get<MachineCodeTask>(open_job(read_file(file)).task), gpu_, [&] { return driver_.context; },
        event);
    remove_tree(file);
    return event.reason;
  }
  size_t jobs() const { return stored_files(runtime_.cache.folder(), Part::spool).size(); }

  testing::NiceMock<FakeDriver> driver_;
  Runtime runtime_{driver_.table, {.cache_dir = path("cache"), .max_size = 1 << 30}, Destination()};
  Device gpu_{driver_.devices[0],
              std::make_shared<Driver>(Driver{find_driver_row("libnvidia-opencl.so.1"), true, "", "one"}), "", "H"};
};

TEST_F(NvidiaFinisher, AHitLoadsTheCodeForItsOwnGpuAndTheApplicationStillGetsPtx) {
  build("-cl-nv-maxrregcount=40");
  EXPECT_EQ(finish_job(), "");
  const BuildResult hit = build("-cl-nv-maxrregcount=40");
  EXPECT_EQ(FakeDriver::loaded(), "GPU 1, 40 registers: binary -cl-nv-maxrregcount=40");
  EXPECT_EQ(hit.records.at(0)->binary, "binary -cl-nv-maxrregcount=40");
  EXPECT_EQ(jobs(), 0U);
}

TEST_F(NvidiaFinisher, AnOptionThatIsNotMatchedKeepsPtxForGood) {
  build("-cl-opt-disable");
  EXPECT_THAT(finish_job(), HasSubstr("-cl-opt-disable has not been matched"));
  build("-cl-opt-disable");
  EXPECT_EQ(FakeDriver::loaded(), "binary -cl-opt-disable");
  EXPECT_EQ(jobs(), 0U);
}

TEST_F(NvidiaFinisher, AGpuInExclusiveModeOrAnUpdatedDriverIsLeftAloneAndTheNextHitAsksAgain) {
  build("");
  set_variable("FAKE_EXCLUSIVE", "1");
  EXPECT_THAT(finish_job(), HasSubstr("exclusive mode"));
  set_variable("FAKE_EXCLUSIVE", "");
  build("");
  const auto old = std::exchange(gpu_.driver, std::make_shared<Driver>(Driver{gpu_.driver->row, true, "", "two"}));
  EXPECT_EQ(finish_job(), "");
  gpu_.driver = old;
  build("");
  EXPECT_EQ(FakeDriver::loaded(), "binary ");
  EXPECT_EQ(jobs(), 1U);
}

}  // namespace
}  // namespace clkiln
