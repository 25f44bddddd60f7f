#include "runtime/support/settings.h"

#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

using SettingsFiles = InFolder;

TEST_F(SettingsFiles, LaterBeatsEarlierAndPathsExpand) {
  write("a.toml", "max_size = '1G'\nmode = 'off'\nreadonly_dirs = ['${SITE}/one', '/two']");
  write("my b.toml", "\xef\xbb\xbfmax_size = '2M'\r\nunknown_drivers = true\r\n");
  set_variable("SITE", "/site");
  set_variable("CLKILN_MODE", "refresh");
  const Settings settings = load_settings({"a.toml", "my b.toml"});
  EXPECT_THAT(settings.problems, IsEmpty());
  EXPECT_EQ(settings.max_size, 2U << 20);
  EXPECT_EQ(settings.mode, Mode::refresh);
  EXPECT_TRUE(settings.unknown_drivers);
  EXPECT_THAT(settings.readonly_dirs, ElementsAre("/site/one", "/two"));
}

TEST_F(SettingsFiles, EachProblemNamesItsSettingOrFileAndLeavesTheEarlierValue) {
  write("a.toml", "max_size = '-1'\nmax_sise = 1\ncache_dir = '${NOT_SET}/x'");
  write("b.toml", "mode = ");
  const Settings settings = load_settings({"a.toml", "b.toml"});
  EXPECT_THAT(settings.problems, testing::UnorderedElementsAre(HasSubstr("max_size"), HasSubstr("max_sise"),
                                                               HasSubstr("NOT_SET"), HasSubstr("b.toml:1")));
  EXPECT_EQ(settings.max_size, uint64_t{5} << 30);
}

TEST_F(SettingsFiles, PathsTakeVariablesAsAShellWritesThem) {
  set_variable("SITE", "/si$te");
  set_variable("NOT_SET", "");
  const std::map<std::string, std::string> meanings{{"$SITE/a", "/si$te/a"},
                                                    {"${SITE:-/other}/a", "/si$te/a"},
                                                    {"${NOT_SET:-/other}/a", "/other/a"},
                                                    {"${NOT_SET:-${SITE}/b}/a", "/si$te/b/a"},
                                                    {"/host$/$$SITE$", "/host$/$SITE$"}};
  for (const auto& [written, meant] : meanings) {
    write("a.toml", fmt::format("cache_dir = '{}'", written));
    EXPECT_EQ(load_settings({"a.toml"}).cache_dir, meant);
  }
  write("a.toml", "cache_dir = '$NOT_SET/a'\nlog = '${SITE'");
  EXPECT_THAT(load_settings({"a.toml"}).problems,
              ElementsAre(HasSubstr("NOT_SET is not set"), HasSubstr("not closed")));
}

TEST_F(SettingsFiles, AMisspeltVariableIsNamedAndAScriptsOwnIsNot) {
  for (const char* name : {"CLKILN_VERSION", "CLKILN_WERROR", "CLKILN_RUN_NAME", "CLKILN_ROOT", "CLKILN_HOME"})
    set_variable(name, "1");
  EXPECT_THAT(load_settings({}).problems, IsEmpty());
  set_variable("CLKILN_CACHEDIR", "/a");
  EXPECT_THAT(load_settings({}).problems, ElementsAre(HasSubstr("did you mean CLKILN_CACHE_DIR?")));
  EXPECT_FALSE(load_settings({}).may_have_missed_a_veto);
  set_variable("CLKILN_REMTOE", "off");
  EXPECT_TRUE(load_settings({}).may_have_missed_a_veto);
}

TEST_F(SettingsFiles, WhatTheParserTakesToBeImpossibleIsAProblem) {
  for (const char* text : {"[=]", "[[#]]", "[ ,", "[\n]", "é = 1", "mode = выкл", "log = あ", "mode = “off”"}) {
    write("a.toml", text);
    EXPECT_THAT(load_settings({"a.toml"}).problems, ElementsAre(HasSubstr("a.toml:1"))) << text;
  }
}

TEST_F(SettingsFiles, LettersBeyondAsciiStayAsTheyAre) {
  write("a.toml", "# größer\ncache_dir = '/кэш/`ab/あ'\nlog = \"/\\u00e9\"");
  const Settings settings = load_settings({"a.toml"});
  EXPECT_THAT(settings.problems, IsEmpty());
  EXPECT_EQ(settings.cache_dir, "/кэш/`ab/あ");
  EXPECT_EQ(settings.log, "/é");
}

TEST(SettingsPage, HasTheRowOfEachSetting) {
  const std::string page = read_file(SOURCE_FOLDER "/docs/settings.md");
  for (const Setting& setting : setting_table()) {
    const std::string initial = setting.initial.empty() ? "none" : fmt::format("`{}`", setting.initial);
    const std::string row = fmt::format("| `{}` | {} | {} |", setting.key, initial, setting.meaning);
    EXPECT_TRUE(contains(page, row)) << row;
  }
}

}  // namespace
}  // namespace clkiln
