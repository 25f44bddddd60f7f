// The layer's entry points under many threads, on a fake driver. CI runs these under ThreadSanitizer too.
#include <thread>

#include "runtime/cache/store/store.h"
#include "unit_tests/support/layer_on_fake_driver.h"

namespace clkiln {
namespace {

using Threads = LayerOnFakeDriver;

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
  std::atomic<int> called_back = 0;
  const auto callback = [](cl_program, void* count) { ++*static_cast<std::atomic<int>*>(count); };
  on_eight_threads([&](int /*thread*/) {
    for (int round = 0; round < 50; ++round) {
      const cl_int code = cl_->clBuildProgram(program, 0, nullptr, "", callback, &called_back);
      EXPECT_THAT(code, testing::AnyOf(CL_SUCCESS, CL_INVALID_OPERATION));
      accepted += code == CL_SUCCESS ? 1 : 0;
      EXPECT_THAT(build_status(*cl_, program, driver_.devices[0]),
                  testing::AnyOf(CL_BUILD_SUCCESS, CL_BUILD_IN_PROGRESS));
    }
  });
  EXPECT_GT(accepted, 0);
  EXPECT_EQ(called_back, accepted);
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
  };
  EXPECT_EQ(cl_->clBuildProgram(program.get(), 0, nullptr, "-DBAD", again, static_cast<void*>(&cl_)), CL_SUCCESS);
  EXPECT_EQ(stored_files(layer->runtime.cache.folder(), Part::entries).size(), 1U);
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
