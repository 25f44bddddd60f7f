#include "runtime/model/options.h"

#include "runtime/model/recipe.h"
#include "tools/lib/offline/flags_in_force.h"
#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

TEST(Options, AreWholeWordsWithQuotesRespected) {
  Strings plain;
  for (const Option& option : parse_options(" -D A=1\t-I\"x -g y\" -cl-mad-enable")) plain.push_back(option.plain());
  EXPECT_THAT(plain, ElementsAre("-DA=1", "-Ix -g y", "-cl-mad-enable"));
  EXPECT_FALSE(has_option("-I /a-g -I \"x -g\"", "-g"));
  EXPECT_TRUE(has_unbalanced_quote("-DA=\"x"));
}

TEST(Options, ALogNamesTheFoldersOfTheBuildThatReadsIt) {
  EXPECT_EQ(relocated_log("options: -I /a -I /a/b\n/a/b/x.h:1: from /a/y.h, not /c/a/z.h or /ab/z.h\n", "-I /a -I /a/b",
                          "-I /a/b -I /d"),
            "options: -I /a/b -I /d\n/d/x.h:1: from /a/b/y.h, not /c/a/z.h or /ab/z.h\n");
  EXPECT_EQ(relocated_log("in inc/x.h: inc", "-Iinc/", "-I\"my inc\""), "in my inc/x.h: inc");
}

TEST(Options, AllowNonUniformWorkGroupsFromVersion2) {
  EXPECT_FALSE(allows_non_uniform(""));
  EXPECT_TRUE(allows_non_uniform("-cl-std=CL2.0"));
  EXPECT_FALSE(allows_non_uniform("-cl-std=CL3.0 -cl-uniform-work-group-size"));
}

TEST(Options, TheLastLanguageVersionCounts) {
  EXPECT_EQ(language_version("-cl-std=CL3.0 -cl-std=CL1.1"), 11);
  EXPECT_EQ(language_version("-cl-std=CL1.2 -cl-std=CLC++"), 20);
  EXPECT_EQ(language_version("-cl-std=CLC++2021"), 30);
}

TEST(Options, FlagsImplyOthersUnderEitherPrefix) {
  EXPECT_THAT(flags_in_force("-ze-relaxed-builtins -I -g"),
              testing::ElementsAre("std=1.2", "relaxed-builtins", "fast-relaxed-math", "unsafe-math-optimizations",
                                   "finite-math-only", "no-signed-zeros", "mad-enable", "denorms-are-zero"));
  EXPECT_THAT(flags_in_force("-cl-std=CL2.0 -g -cl-opt-disable"),
              testing::ElementsAre("std=2.0", "opt-disable", "debug-info", "non-uniform-work-groups"));
}

TEST(Options, ALogFollowsAFolderWithAnApostrophe) {
  EXPECT_EQ(relocated_log("unused: '-I /a/it's' in /a/it's/v.h", "-I /a/it's", "-I /b/it's"),
            "unused: '-I /b/it's' in /b/it's/v.h");
}

TEST(Options, OnlyOurOwnDefinitionIsTakenOut) {
  const std::string macro = "-DCLKILN_" + std::string(64, 'a');
  EXPECT_EQ(without_hidden_macro("-w  -DCLKILN_USER " + macro), "-w  -DCLKILN_USER");
  EXPECT_EQ(without_hidden_macro(macro + " -w"), "-w");
}

}  // namespace
}  // namespace clkiln
