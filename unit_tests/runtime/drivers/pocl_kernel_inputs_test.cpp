#include <gmock/gmock.h>

#include "runtime/drivers/pocl/kernel_inputs.h"

namespace clkiln {
namespace {

const std::string module = R"(; ModuleID = 'a'
source_filename = "tempfile_a.cl"
target triple = "x86_64-pc-linux-gnu"

%struct.Pair = type { i32, i32 }

@shared = dso_local constant i32 1, align 4
@table = internal constant [2 x i32] [i32 20, i32 21], align 4
@one.tile = internal global [4 x i32] undef, align 4
@pyopencl_defeat_cache_1a = dso_local constant i32 0, align 4

define i32 @helper(i32 %0) #0 {
  ret i32 30
}

define void @one(ptr %0) #1 !kernel_arg_type !1 {
  %2 = call i32 @helper(i32 40)
  ret void
}

define void @two(ptr %0) #0 !kernel_arg_type !2 {
  %2 = load %struct.Pair, ptr @table
  ret void
}

attributes #0 = { nounwind }
attributes #1 = { convergent }

!llvm.ident = !{!0}

!0 = !{!"clang 15"}
!1 = !{!"int*"}
!2 = !{!"float*"}
)";

/// The kernels whose digests change with that replacement.
std::string changed_by(const std::string& from, const std::string& to, Optimiser optimiser = Optimiser::runs) {
  EXPECT_THAT(module, testing::HasSubstr(from));
  const Strings kernels{"one", "two"};
  const Strings before = digests_of_kernels(module, kernels, optimiser);
  const Strings after = digests_of_kernels(replace_all(module, from, to), kernels, optimiser);
  Strings changed;
  for (size_t i = 0; i < kernels.size(); ++i) {
    if (before[i] != after[i]) changed.push_back(kernels[i]);
  }
  return join(changed, " ");
}

TEST(KernelInputs, AreWhatAKernelReaches) {
  EXPECT_EQ(changed_by("i32 40", "i32 41"), "one");
  EXPECT_EQ(changed_by("i32 30", "i32 31"), "one");
  EXPECT_EQ(changed_by("convergent", "noinline"), "one");
  EXPECT_EQ(changed_by("nounwind", "noinline"), "one two");
  EXPECT_EQ(changed_by("[4 x i32]", "[8 x i32]"), "one");
  EXPECT_EQ(changed_by("i32 21", "i32 22"), "two");
  EXPECT_EQ(changed_by("{ i32, i32 }", "{ i32, i64 }"), "two");
  EXPECT_EQ(changed_by("float*", "half*"), "two");
}

TEST(KernelInputs, HoldAllThatTheOptimiserWouldLeave) {
  EXPECT_EQ(changed_by("constant i32 1,", "constant i32 2,"), "one two");
  EXPECT_EQ(changed_by("x86_64", "aarch64"), "one two");
  EXPECT_EQ(changed_by("clang 15", "clang 16"), "one two");
  EXPECT_EQ(changed_by("i32 21", "i32 22", Optimiser::is_off), "one two");
}

TEST(KernelInputs, LackWhatOnlyTellsThingsApart) {
  EXPECT_EQ(changed_by("tempfile_a", "tempfile_b"), "");
  EXPECT_EQ(changed_by("%struct.Pair", "%struct.Pair.7"), "");
  EXPECT_EQ(changed_by("!2", "!9"), "");
  EXPECT_EQ(changed_by("#1", "#5"), "");
  EXPECT_EQ(changed_by("cache_1a", "cache_2b"), "");
}

TEST(KernelInputs, AreRefusedForAModuleThatCannotBeFollowed) {
  EXPECT_THROW(digests_of_kernels(module, {"three"}, Optimiser::runs), Error);
  EXPECT_THROW(digests_of_kernels(module + "define void @three() {\n", {"one"}, Optimiser::runs), Error);
  EXPECT_THROW(digests_of_kernels(module + "@table = global i32 0\n", {"one"}, Optimiser::runs), Error);
}

}  // namespace
}  // namespace clkiln
