#include "runtime/model/labels.h"

#include <gmock/gmock.h>

namespace clkiln {
namespace {

TEST(Labels, NameTheFirstAndTheLastKernel) {
  const std::string first = "// a kernel here\n__kernel __attribute__((x(1))) void\nfirst (int a) {}\n";
  EXPECT_EQ(label_of_source(first), "first");
  EXPECT_EQ(label_of_source(first + "kernel void b() {} kernel void c() {} void my_kernel(void) {}"), "first..c");
  EXPECT_THAT(kernel_names_in(first + "kernel void b() {}"), testing::ElementsAre("first", "b"));
  EXPECT_EQ(label_of_source("void my_kernel(void) {}"), "");
}

TEST(Labels, NameTheFileOfTheLastKernelIfTheSourceDoes) {
  EXPECT_EQ(label_of_source("#line 1 \"a.cl\"\nkernel void a() {}\n#line 1 \"src/blur.cl\"\nkernel void b() {}\n"
                            "#line 1 \"end.h\"\n"),
            "blur.cl");
  EXPECT_EQ(label_of_source("#include \"common.h\"\n#include \"m100.cl\"\n"), "m100.cl");
}

TEST(Labels, StartTheNameOfASourcesFileAndNeverLeaveItsFolder) {
  EXPECT_THAT(stable_name("kernel void a() {} kernel void b() {}"), testing::StartsWith("a..b-"));
  EXPECT_THAT(stable_name("#line 1 \"..\"\nkernel void a() {}"), testing::StartsWith("program-"));
  EXPECT_THAT(stable_name("#line 1 \"a $b.cl\"\nkernel void a() {}"), testing::StartsWith("a__b-"));
}

}  // namespace
}  // namespace clkiln
