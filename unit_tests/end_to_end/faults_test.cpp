// No trouble of ours fails a build.
#include "runtime/cache/store.h"
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

class Faults : public Machine {
 protected:
  TestDriver driver() const override { return rusticl(); }  // the quickest
  const Script seven_{{"result", writes_7, ""}};
};

size_t lines_in(const std::string& text) { return std::ranges::count(text, '\n'); }

TEST_F(Faults, ADamagedEntryIsAMissAndIsReplaced) {
  layered(seven_);
  const std::string entry = cache().path_of_key("entries", stored_files(cache(), "entries").at(0).key);
  std::string bytes = read_file(entry);
  bytes[bytes.size() / 2] ^= 1;
  write(entry, bytes);
  EXPECT_EQ(clkiln({"verify"}).status, 1);
  expect_result(layered(seven_), 7);
  EXPECT_EQ(counters().errors, 1);
  EXPECT_EQ(layered(seven_).compiles, 0U);
  EXPECT_EQ(clkiln({"verify"}).status, 0);
}

TEST_F(Faults, ACacheThatCannotExistGivesOneLine) {
  const Ran ran = layered(Script{seven_[0], seven_[0]}, {"CLKILN_CACHE_DIR=/dev/null/cache"});
  expect_result(ran, 7);
  EXPECT_THAT(ran.errors, StartsWith("clkiln: cache_dir: /dev/null/cache"));
  EXPECT_EQ(lines_in(ran.errors), 1U);
}

TEST_F(Faults, WithoutAHomeBuildsPassThroughSilently) {
  const Ran ran = layered(seven_, {"CLKILN_CACHE_DIR=", "HOME=", "MESA_SHADER_CACHE_DISABLE=true"});
  expect_result(ran, 7);
  EXPECT_EQ(ran.errors, "");
}

TEST_F(Faults, ABadSettingIsNamedInOneLineAndTheRestWork) {
  const Ran ran = layered(seven_, {"CLKILN_MAX_SIZE=lots"});
  EXPECT_THAT(ran.errors, HasSubstr("CLKILN_MAX_SIZE"));
  EXPECT_EQ(lines_in(ran.errors), 1U);
  EXPECT_EQ(layered(seven_).compiles, 0U);
}

TEST_F(Faults, AFileSizeLimitNeitherEndsTheApplicationNorLeavesAPart) {
  Strings limited{"prlimit", "--fsize=600"};
  std::ranges::copy(application(seven_), std::back_inserter(limited));
  expect_result(layered(limited, {"MESA_SHADER_CACHE_DISABLE=true"}), 7);
  EXPECT_THAT(stored_files(cache(), "entries"), IsEmpty());
  EXPECT_THAT(list_folder(cache().path("tmp")), IsEmpty());
  EXPECT_EQ(counters().errors, 1);
}

TEST_F(Faults, ACacheThatAllCanWriteIsNotTrusted) {
  layered(seven_);
  chmod(cache().root().c_str(), 0777);
  const Ran ran = layered(seven_);
  EXPECT_EQ(ran.compiles, 1U);
  EXPECT_THAT(ran.errors, HasSubstr("writable by all"));
}

TEST_F(Faults, EachModeDoesWhatItSays) {
  EXPECT_EQ(layered(seven_, {"CLKILN_MODE=readonly"}).compiles, 1U);
  EXPECT_EQ(layered(seven_).compiles, 1U);
  EXPECT_EQ(layered(seven_, {"CLKILN_MODE=readonly"}).compiles, 0U);
  EXPECT_EQ(layered(seven_, {"CLKILN_MODE=off"}).compiles, 1U);
  EXPECT_EQ(layered(seven_, {"CLKILN_MODE=refresh"}).compiles, 1U);
  EXPECT_EQ(layered(seven_).compiles, 0U);
  EXPECT_EQ(layered(seven_, {"CLKILN_CACHE_DIR=" + path("other"), "CLKILN_READONLY_DIRS=" + cache().root()}).compiles, 0U);
}

TEST_F(Faults, TheLibraryExportsOnlyTheLayerEntryPoints) {
  EXPECT_EQ(execute({"nm", "-D", "--defined-only", "--format=just-symbols", layer_file}).output,
            "clDeinitLayer\nclGetLayerInfo\nclInitLayer\nclInitLayerWithProperties\n");
}

}  // namespace
}  // namespace clkiln
