// The layer's entry points under many threads, on a fake driver. CI runs these under ThreadSanitizer too.
#include <semaphore>
#include <thread>

#include "runtime/cache/store/store.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/layer_on_fake_driver.h"

namespace clkiln {
namespace {

using Threads = LayerOnFakeDriver;

std::binary_semaphore called_back(0);

void on_eight_threads(const std::function<void(int)>& work) {
  std::vector<std::jthread> threads;
  for (int i = 0; i < 8; ++i) threads.emplace_back(work, i);
}

TEST_F(Threads, ProgramsBuiltAtOnceGetTheirOwnCodeAndEachCompilesOnce) {
  for (const char* options : {"-DV=0", "-DV=1", "-DV=2"}) EXPECT_CALL(driver_, compile(options)).Times(1);
  on_eight_threads([&](int thread) {
    for (int round = 0; round < 30; ++round) {
      const std::string options = fmt::format("-DV={}", (thread + round) % 3);
      cl_program program = create();
      EXPECT_EQ(cl_->clBuildProgram(program, 0, nullptr, options.c_str(), nullptr, nullptr), CL_SUCCESS);
      EXPECT_EQ(binaries_of(*cl_, program, driver_.devices).at(0), "binary " + options);
      cl_->clReleaseProgram(program);
    }
  });
}

TEST_F(Threads, OneProgramTakesBuildsAndQueriesFromAllSides) {
  cl_program program = create();
  std::atomic<int> accepted = 0;
  std::atomic<int> callbacks = 0;
  const auto callback = [](cl_program, void* count) { ++*static_cast<std::atomic<int>*>(count); };
  on_eight_threads([&](int /*thread*/) {
    for (int round = 0; round < 50; ++round) {
      const cl_int code = cl_->clBuildProgram(program, 0, nullptr, "", callback, &callbacks);
      EXPECT_THAT(code, testing::AnyOf(CL_SUCCESS, CL_INVALID_OPERATION));
      accepted += code == CL_SUCCESS ? 1 : 0;
      EXPECT_THAT(build_status(*cl_, program, driver_.devices[0]),
                  testing::AnyOf(CL_BUILD_SUCCESS, CL_BUILD_IN_PROGRESS));
    }
  });
  EXPECT_GT(accepted, 0);
  EXPECT_EQ(callbacks, accepted);
  cl_->clReleaseProgram(program);
}

TEST_F(Threads, AFailureThatOnlyTheCallbackTellsIsNotStoredAndTheCallbackMayBuildAgain) {
  driver_.asynchronous = true;
  EXPECT_CALL(driver_, compile("-DBAD")).WillOnce(testing::Return(CL_BUILD_PROGRAM_FAILURE));
  EXPECT_CALL(driver_, compile("-DGOOD")).WillOnce(testing::Return(CL_SUCCESS));
  const OwnedProgram program(*cl_, create());
  const auto again = [](cl_program handle, void* table) {
    EXPECT_EQ((*static_cast<const Dispatch**>(table))->clBuildProgram(handle, 0, nullptr, "-DGOOD", nullptr, nullptr),
              CL_SUCCESS);
    called_back.release();
  };
  EXPECT_EQ(cl_->clBuildProgram(program.get(), 0, nullptr, "-DBAD", again, static_cast<void*>(&cl_)), CL_SUCCESS);
  called_back.acquire();
  EXPECT_EQ(stored_files(layer->runtime.cache.folder(), Part::entries).size(), 1U);
}

TEST_F(Threads, ABuildWithACallbackReturnsWhileTheDriverGoesOnAndOutlivesItsRelease) {
  driver_.asynchronous = true;
  std::binary_semaphore may_end(0);
  EXPECT_CALL(driver_, compile("-DSLOW")).WillOnce([&](const std::string&) { return may_end.acquire(), CL_SUCCESS; });
  cl_program program = create();
  const auto check = [](cl_program handle, void* table) {
    const Dispatch& cl = **static_cast<const Dispatch**>(table);
    const auto devices = ask(cl.clGetProgramInfo, CL_PROGRAM_DEVICES, handle).array<cl_device_id>();
    EXPECT_EQ(binaries_of(cl, handle, devices).at(0), "binary -DSLOW");
    called_back.release();
  };
  EXPECT_EQ(cl_->clBuildProgram(program, 0, nullptr, "-DSLOW", check, static_cast<void*>(&cl_)), CL_SUCCESS);
  EXPECT_EQ(build_status(*cl_, program, driver_.devices[0]), CL_BUILD_IN_PROGRESS);
  EXPECT_EQ(cl_->clReleaseProgram(program), CL_SUCCESS);
  EXPECT_EQ(driver_.live_programs, 1);
  may_end.release();
  called_back.acquire();
  EXPECT_EQ(stored_files(layer->runtime.cache.folder(), Part::entries).size(), 1U);
}

TEST_F(Threads, ACallThatComesBeforeTheCallbackGetsTheFinishedProgram) {
  driver_.asynchronous = true;
  EXPECT_CALL(driver_, compile("")).WillOnce([](const std::string&) {
    return std::this_thread::sleep_for(50ms), CL_SUCCESS;
  });
  const OwnedProgram program(*cl_, create());
  const auto hear = [](cl_program, void*) { called_back.release(); };
  EXPECT_EQ(cl_->clBuildProgram(program.get(), 0, nullptr, "", hear, nullptr), CL_SUCCESS);
  EXPECT_EQ(binaries_of(*cl_, program.get(), driver_.devices).at(0), "binary ");
  called_back.acquire();
}

TEST_F(Threads, ALinkCallsBackFromAnotherThreadWithTheDriversSignalsAndOutlivesItsRelease) {
  driver_.asynchronous = true;
  const OwnedProgram object(*cl_, create());
  cl_program input = object.get();
  cl_->clCompileProgram(input, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr);
  static std::binary_semaphore has_released(0);
  const auto hear = [](cl_program, void* driver) {
    EXPECT_TRUE(has_released.try_acquire_for(20s)) << "the caller waits for its own callback";
    EXPECT_EQ(static_cast<FakeDriver*>(driver)->live_programs, 2);
    EXPECT_FALSE(SignalMask::of_this_thread().blocks(SIGUSR1));
    called_back.release();
  };
  FakeDriver* driver = &driver_;
  cl_int code = CL_SUCCESS;
  cl_->clReleaseProgram(cl_->clLinkProgram(driver_.context, 0, nullptr, "", 1, &input, hear, driver, &code));
  has_released.release();
  called_back.acquire();
}

TEST_F(Threads, ACallbackThatComesAfterAnErrorWasReturnedReachesTheApplicationOnce) {
  driver_.calls_back_late = true;
  EXPECT_CALL(driver_, compile("")).WillOnce(testing::Return(CL_BUILD_PROGRAM_FAILURE));
  const OwnedProgram program(*cl_, create());
  std::vector<cl_program> heard;
  const auto hear = [](cl_program handle, void* list) {
    static_cast<std::vector<cl_program>*>(list)->push_back(handle);
  };
  EXPECT_EQ(cl_->clBuildProgram(program.get(), 0, nullptr, "", hear, &heard), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(heard, IsEmpty());
  for (int i = 0; i < 2; ++i) std::thread(driver_.late_callback).join();
  EXPECT_THAT(heard, ElementsAre(program.get()));
}

}  // namespace
}  // namespace clkiln
