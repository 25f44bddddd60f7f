#include "runtime/program/program.h"

#include <future>
#include <thread>

#include "runtime/cache/store/store.h"
#include "runtime/support/own_variables.h"
#include "tools/lib/upkeep/journal_sums.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/fake_driver.h"
#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

using testing::_;
using testing::Return;

class ProgramOnFakeDriver : public InFolder {
 protected:
  struct Made {
    OwnedProgram handle;
    Program program;

    cl_int build(const char* options = "") { return program.build(Step::build, {.options = options}).code; }
    cl_build_status status(cl_device_id device) const {
      cl_build_status value = 1;
      program.build_info(device, {CL_PROGRAM_BUILD_STATUS, sizeof value, &value, nullptr});
      return value;
    }
  };

  Made make(const std::string& source = "kernel void k() {}") {
    cl_program handle = driver_.table.clCreateProgramWithSource(driver_.context, 0, nullptr, nullptr, nullptr);
    return {{driver_.table, handle}, {runtime_, handle, driver_.context, {.sources = {source}}}};
  }
  Counters counters() const { return read_counters(runtime_.cache.folder()); }

  testing::StrictMock<FakeDriver> driver_;
  Runtime runtime_{driver_.table, {.cache_dir = path("cache"), .max_size = 1 << 30, .unknown_drivers = true}};
};

TEST_F(ProgramOnFakeDriver, ASecondBuildDoesNotReachTheCompiler) {
  EXPECT_CALL(driver_, compile("-DA")).WillOnce(Return(CL_SUCCESS));
  EXPECT_EQ(make().build("-DA"), CL_SUCCESS);
  Made second = make();
  EXPECT_EQ(second.status(driver_.devices[1]), CL_BUILD_NONE);
  EXPECT_EQ(second.build("-DA"), CL_SUCCESS);
  EXPECT_EQ(second.status(driver_.devices[1]), CL_BUILD_SUCCESS);
}

TEST_F(ProgramOnFakeDriver, ABinaryThatTheDriverRefusesIsAMissAndAnError) {
  EXPECT_CALL(driver_, compile(_)).Times(2).WillRepeatedly(Return(CL_SUCCESS));
  make().build();
  driver_.refuses_binaries = true;
  EXPECT_EQ(make().build(), CL_SUCCESS);
  EXPECT_EQ(counters().errors, 1);
  EXPECT_EQ(counters().misses, 2);
}

TEST_F(ProgramOnFakeDriver, ARefusalForAKernelThatTheApplicationHasReleasedIsWaitedOut) {
  EXPECT_CALL(driver_, compile("-DA")).WillOnce(Return(CL_INVALID_OPERATION)).WillOnce(Return(CL_SUCCESS));
  EXPECT_EQ(make().build("-DA"), CL_SUCCESS);
  EXPECT_CALL(driver_, compile("-DB")).WillRepeatedly(Return(CL_INVALID_OPERATION));
  EXPECT_EQ(make().build("-DB"), CL_INVALID_OPERATION);
}

TEST_F(ProgramOnFakeDriver, WrongArgumentsGetTheDriversCodeAndChangeNothing) {
  EXPECT_CALL(driver_, compile(_)).WillOnce(Return(CL_SUCCESS));
  make().build();
  Made made = make();
  made.build();
  EXPECT_EQ(made.program.build(Step::build, {1, nullptr, ""}).code, CL_INVALID_VALUE);
  EXPECT_EQ(made.program.build(Step::build, {0, nullptr, "", nullptr, this}).code, CL_INVALID_VALUE);
  EXPECT_EQ(made.program.build(Step::build, {1, &driver_.foreign_device, ""}).code, CL_INVALID_DEVICE);
  EXPECT_EQ(made.status(driver_.devices[0]), CL_BUILD_SUCCESS);
}

TEST_F(ProgramOnFakeDriver, AHeaderThatChangesDuringTheCompileStoresNothing) {
  write("v.h", "1");
  EXPECT_CALL(driver_, compile(_)).WillOnce([](auto) {
    write("v.h", "2");
    write("v.h", "1");
    return CL_SUCCESS;
  });
  EXPECT_EQ(make("#include \"v.h\"").build(), CL_SUCCESS);
  EXPECT_THAT(stored_files(runtime_.cache.folder(), Part::entries), IsEmpty());
}

TEST_F(ProgramOnFakeDriver, AnUnknownDriverIsPassedThroughUnlessAsked) {
  Runtime cautious(driver_.table, {.cache_dir = path("cache")});
  EXPECT_CALL(driver_, compile(_)).Times(2).WillRepeatedly(Return(CL_SUCCESS));
  const Made made = make();
  for (int i = 0; i < 2; ++i) {
    Program program(cautious, made.handle.get(), driver_.context, {.sources = {""}});
    EXPECT_EQ(program.build(Step::build, {.options = ""}).code, CL_SUCCESS);
  }
  EXPECT_EQ(counters().bypassed, 2);
}

using Threading = ProgramOnFakeDriver;

TEST_F(Threading, WhileABuildRunsItsDevicesAreInProgressAndAnotherIsRefused) {
  Made made = make();
  EXPECT_CALL(driver_, compile(_)).WillOnce([&](auto) {
    std::async(std::launch::async, [&] {
      EXPECT_EQ(made.status(driver_.devices[0]), CL_BUILD_IN_PROGRESS);
      EXPECT_EQ(made.status(driver_.devices[1]), CL_BUILD_NONE);
      EXPECT_EQ(made.build(), CL_INVALID_OPERATION);
    }).get();
    return CL_BUILD_PROGRAM_FAILURE;
  });
  EXPECT_EQ(made.program.build(Step::build, {1, driver_.devices.data(), ""}).code, CL_BUILD_PROGRAM_FAILURE);
  EXPECT_EQ(made.status(driver_.devices[0]), CL_BUILD_ERROR);
}

TEST_F(Threading, ManyThreadsShareOneCache) {
  EXPECT_CALL(driver_, compile(_)).WillRepeatedly(Return(CL_SUCCESS));
  write("inc/v.h", "1");
  {
    std::vector<std::jthread> threads;
    for (int i = 0; i < 8; ++i) {
      threads.emplace_back([&] {
        for (int n = 0; n < 25; ++n)
          EXPECT_EQ(make("#include \"v.h\"").build(fmt::format("-I inc -DN={}", n % 5).c_str()), CL_SUCCESS);
      });
    }
  }
  EXPECT_EQ(counters().reused + counters().misses, 200);
  EXPECT_EQ(counters().errors, 0);
  EXPECT_EQ(stored_files(runtime_.cache.folder(), Part::entries).size(), 5U);
}

using Launches = LayerOnFakeDriver;

TEST_F(Launches, GoStraightToTheDriverUnlessAProfileIsAskedFor) {
  EXPECT_EQ(cl_->clEnqueueNDRangeKernel, driver_.table.clEnqueueNDRangeKernel);
  EXPECT_EQ(cl_->clSetKernelArg, driver_.table.clSetKernelArg);
  EXPECT_EQ(cl_->clCreateBuffer, driver_.table.clCreateBuffer);
  clDeinitLayer();
  set_variable(run_profile_variable, path("times"));
  cl_uint entries = 0;
  ASSERT_EQ(clInitLayerWithProperties(149, &driver_.table, &entries, &cl_, nullptr), CL_SUCCESS);
  EXPECT_NE(cl_->clEnqueueNDRangeKernel, driver_.table.clEnqueueNDRangeKernel);
}

}  // namespace
}  // namespace clkiln
