// What users stored with an earlier release still opens. The files under fixtures/ are never changed, only added to.
#include "runtime/cache/remote/keys.h"
#include "runtime/cache/store/store.h"
#include "runtime/support/envelope.h"
#include "runtime/support/settings.h"
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

using ReleasedFormats = Machine;
const std::string version_1 = SOURCE_FOLDER "/unit_tests/fixtures/1/";

TEST_F(ReleasedFormats, ACacheAndABundleOpenWhole) {
  execute({"cp", "-r", version_1 + "cache", "cache"});
  chmod("cache", 0700);
  EXPECT_EQ(counters().hits, 1);
  EXPECT_THAT(clkiln({"explain"}).output, HasSubstr("first build of this program"));
  for (const bool from_bundle : {false, true}) {
    if (from_bundle) remove_tree("cache");
    if (from_bundle) clkiln({"import", version_1 + "bundle"});
    EXPECT_EQ(clkiln({"verify"}).output, "1 entries and 1 recipes checked, 0 damaged\n");
    const std::string key = stored_files(cache(), Part::entries).at(0).key;
    EXPECT_THAT(clkiln({"inspect", key}).output, AllOf(HasSubstr("-DV=7"), HasSubstr("global int* out")));
    EXPECT_THAT(clkiln({"list"}).output, HasSubstr(key.substr(0, 8)));
    // That release could store old code under a new key, so no key of today's may be one of its keys.
    EXPECT_FALSE(follows_todays_rules(read_entry(cache(), key).value_or(Entry()).key_inputs));
    EXPECT_EQ(clkiln({"warm"}).status, 0);
    EXPECT_EQ(stored_files(cache(), Part::entries).size(), 2U);
    EXPECT_EQ(layered(Script{{"result", writes_v, "-DV=7 -cl-kernel-arg-info"}}).compiles, 0U);
  }
}

TEST_F(ReleasedFormats, KeysSignedEntriesAndConfigOpen) {
  const std::string key = stored_files(CacheFolder(version_1 + "cache"), Part::entries).at(0).key;
  for (const KeyRing& keys : {KeyRing(version_1 + "test.key", {}), KeyRing("", {version_1 + "test.pub"})}) {
    EXPECT_EQ(open_entry(keys.verify(key, read_file(version_1 + "signed-entry")), key).label, "k");
  }
  const Settings settings = load_settings({version_1 + "config.toml"});
  EXPECT_THAT(settings.problems, IsEmpty());
  EXPECT_EQ(settings.max_size, 2ULL << 30);
  EXPECT_EQ(settings.rules.at(0).add_options, "-DA=1");
}

}  // namespace
}  // namespace clkiln
