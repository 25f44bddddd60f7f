#include "tools/lib/checks/script.h"

#include "tools/lib/checks/known_differences.h"
#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

TEST(Scripts, ComeBackFromTheirText) {
  const Script script{{"source", "p", "#define A \"\\\"\n\t\xe9?\?/"}, {"build", "p", ""}, {"write", "a b", "it's"}};
  EXPECT_EQ(read_script(script_text(script)), script);
}

TEST(Scripts, ReadTheSameHoweverTheyWereSaved) {
  EXPECT_EQ(read_script("\xef\xbb\xbf# a remark\r\n\r\n  run\tp \r\nrun q"), (Script{{"run", "p"}, {"run", "q"}}));
  EXPECT_THAT(error_of([] { read_script("run p\r\nsource p \"a"); }), HasSubstr("line 2"));
}

TEST(KnownDifferences, AreEachInTheLimitsOfTheDocs) {
  const std::string page = join(split(read_file(SOURCE_FOLDER "/docs/limits.md"), " \n"), " ");
  for (const KnownDifference& difference : known_differences()) EXPECT_THAT(page, HasSubstr(difference.sentence));
}

TEST(KnownDifferences, LetNothingElsePass) {
  EXPECT_TRUE(differ_only_as_known("build 1183 3:1:2: warning: w", "build 1183 1:1:2: warning: w"));
  EXPECT_FALSE(differ_only_as_known("build 1183 3:1:2: warning: w", "build 1183 3:2:2: warning: w"));
  EXPECT_TRUE(differ_only_as_known("build 1183 /scratch/tempfile_a.cl:1: w", "build 1183 /tmp/b/tempfile_c.cl:1: w"));
  EXPECT_FALSE(differ_only_as_known("result 1", "result 2"));
}

}  // namespace
}  // namespace clkiln
