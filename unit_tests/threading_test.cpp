// The layer's entry points under many threads, on a fake driver. CI runs these under ThreadSanitizer too.
#include <CL/cl_layer.h>

#include <thread>

#include "layer/layer.h"
#include "unit_tests/support/fake_driver.h"
#include "unit_tests/support/in_folder.h"

extern "C" cl_int clInitLayerWithProperties(cl_uint, const cl_icd_dispatch*, cl_uint*, const cl_icd_dispatch**,
                                            const cl_ulong*);
extern "C" cl_int clDeinitLayer();

namespace clkiln {
namespace {

/// Each test attaches the layer anew, as a loader that is loaded again would.
class Threads : public InFolder {
 protected:
  Threads() {
    set_variable("CLKILN_CACHE_DIR", path("cache"));
    set_variable("CLKILN_UNKNOWN_DRIVERS", "on");
    cl_uint entries = 0;
    EXPECT_EQ(clInitLayerWithProperties(149, &driver_.table, &entries, &cl_, nullptr), CL_SUCCESS);
  }
  ~Threads() override { clDeinitLayer(); }

  cl_program create() {
    const char* source = "kernel void k() {}";
    return cl_->clCreateProgramWithSource(driver_.context, 1, &source, nullptr, nullptr);
  }
  static void on_eight_threads(const std::function<void(int)>& work) {
    std::vector<std::jthread> threads;
    for (int i = 0; i < 8; ++i) threads.emplace_back(work, i);
  }

  testing::NiceMock<FakeDriver> driver_;
  const Dispatch* cl_ = nullptr;
};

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

}  // namespace
}  // namespace clkiln
