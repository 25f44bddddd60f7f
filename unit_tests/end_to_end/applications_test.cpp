// Real applications give the same output under the layer, and compile nothing the second time.
#include "runtime/support/os/system.h"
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

TEST_F(Applications, OpenCvWithItsOwnCacheOffAndThenOnAndTheReverse) {
  NEEDS(execute({"/usr/bin/python3", "-c", "import cv2"}).status == 0, "OpenCV");
  variables_.emplace_back("OPENCV_OPENCL_DEVICE=:ALL:0");
  const Strings filters{"/usr/bin/python3", "-c", R"(
import cv2, hashlib, numpy, os
os.makedirs(os.path.expanduser("~/.cache"), exist_ok=True)  # or OpenCV shares a cache in /var/tmp
image = cv2.UMat((numpy.arange(64 * 64 * 3) % 251).astype("uint8").reshape(64, 64, 3))
grey = cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), (5, 5), 1)
print(cv2.ocl.useOpenCL(), hashlib.md5(grey.get()).hexdigest())
)"};
  const Ran expected = bare(filters);
  ASSERT_THAT(expected.output, StartsWith("True "));
  for (const Strings& order : {Strings{"0", "1"}, {"1", "0"}}) {
    clkiln({"clear"});
    Ran ran;
    for (const std::string& own_cache : order) {
      ran = layered(filters, {"OPENCV_OPENCL_CACHE_ENABLE=" + own_cache});
      EXPECT_EQ(ran.status, 0) << ran.errors;
      EXPECT_EQ(ran.output, expected.output);
    }
    EXPECT_EQ(ran.compiles, 0U);
  }
  EXPECT_EQ(counters().errors, 0);
}

}  // namespace
}  // namespace clkiln
