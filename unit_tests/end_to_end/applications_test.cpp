// Real applications give the same output under the layer, and compile nothing the second time.
#include "runtime/support/system.h"
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

class Applications : public Machine {
 protected:
  TestDriver driver() const override { return usual_driver(); }
  void check(const Strings& arguments) {
    if (lacks(arguments[0])) GTEST_SKIP() << arguments[0] << " is missing";
    EXPECT_THAT(expect_parity(arguments).output, Not(IsEmpty()));
  }
};

TEST_F(Applications, FfmpegFilters) { check(ffmpeg_filters); }

TEST_F(Applications, ClFft) { check(clfft_client); }

TEST_F(Applications, ClBlast) { check({"clblast_test_xaxpy"}); }

TEST_F(Applications, PyOpenClWithItsOwnCacheOn) {
  if (variable("TEST_NEEDS_ALL").empty() && execute({"/usr/bin/python3", "-c", "import pyopencl"}).status != 0)
    GTEST_SKIP() << "PyOpenCL is missing";
  check({"/usr/bin/python3", "-c", R"(
import numpy, pyopencl, pyopencl.array
queue = pyopencl.CommandQueue(pyopencl.create_some_context(False))
print((pyopencl.array.to_device(queue, numpy.arange(100, dtype="f")) * 2).get().sum())
)"});
}

}  // namespace
}  // namespace clkiln
