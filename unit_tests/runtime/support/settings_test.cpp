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
