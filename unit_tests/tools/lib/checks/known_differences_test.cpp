#include "tools/lib/checks/known_differences.h"

#include <gtest/gtest.h>

namespace clkiln {
namespace {

TEST(KnownDifferences, OnlyTheWarningsOfNvidiasFrontEndMayBeMissing) {
  const std::string log = "build 1183 ";
  const std::string warning = "<kernel>:1:2: warning: w ";
  const std::string back_end = "(): Warning: Function k";
  EXPECT_TRUE(differ_only_as_known(log + warning, log));
  EXPECT_TRUE(differ_only_as_known(log + warning + back_end, log + back_end));
  EXPECT_FALSE(differ_only_as_known(log + back_end, log));
  EXPECT_FALSE(differ_only_as_known(log + "<kernel>:1:2: error: e", log));
  EXPECT_FALSE(differ_only_as_known(log + "input.cl:1:2: warning: w", log));
}

}  // namespace
}  // namespace clkiln
