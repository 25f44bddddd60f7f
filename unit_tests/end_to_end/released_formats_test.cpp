// What users stored with an earlier release still opens. The files under fixtures/ are never changed, only added to.
#include "runtime/cache/store/entry_of_version_1.h"
#include "runtime/cache/store/plan.h"
#include "runtime/cache/store/store.h"
#include "runtime/drivers/binaries.h"
#include "runtime/jobs/job.h"
#include "runtime/support/envelope.h"
#include "runtime/support/settings.h"
#include "tools/lib/binaries/reading.h"
#include "tools/lib/transfer/keys.h"
#include "tools/lib/transfer/own_code.h"
#include "tools/lib/upkeep/all_uses.h"
#include "tools/lib/upkeep/opening_jobs.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/leaks.h"
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

using ReleasedFormats = Machine;
const std::string version_1 = SOURCE_FOLDER "/unit_tests/fixtures/1/";
const std::string version_2 = SOURCE_FOLDER "/unit_tests/fixtures/2/";
const std::string version_3 = SOURCE_FOLDER "/unit_tests/fixtures/3/";

Use find_use_of(const CacheFolder& cache, const std::string& application) {
  for (const DatedUse& dated : all_uses(cache)) {
    if (dated.use.owner.application == application) return dated.use;
  }
  fail("{} has no use", application);
}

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

TEST_F(ReleasedFormats, ACacheAndBundlesWithPlansOpenWhole) {
  for (const std::string bundle : {"", "bundle", "recipes-bundle"}) {
    remove_tree("cache");
    if (bundle.empty()) execute({"cp", "-r", version_2 + "cache", "cache"});
    if (bundle.empty()) chmod("cache", 0700);
    if (!bundle.empty()) clkiln({"import", version_2 + bundle});
    EXPECT_THAT(clkiln({"verify"}).output,
                HasSubstr(bundle == "recipes-bundle" ? "0 entries and 3 recipes checked, 0 damaged"
                                                     : "3 entries and 3 recipes checked, 0 damaged"));
    const auto plan = unseal<Plan>(read_file(cache().path(Part::plans, stored_files(cache(), Part::plans).at(0).key)));
    ASSERT_EQ(plan.steps.size(), 2U) << bundle;
    EXPECT_EQ(plan.steps[0].recipe.files.at(0).path, "inc/v.h");
    EXPECT_THAT(plan.steps[0].launch_shapes, ElementsAre(StartsWith("k/")));
    EXPECT_EQ(plan.steps[1].recipe.options, "-DV=8");
    EXPECT_TRUE(plan.steps[1].wants_binary);
    EXPECT_EQ(plans_with(cache(), plan.steps[1].identity).size(), 1U);
  }
  EXPECT_EQ(
      clkiln({"import", "--require-signature", version_2 + "bundle"}, {"CLKILN_TRUSTED_KEYS=" + version_1 + "test.pub"})
          .status,
      0);
  const Script script{{"result", writes_v, "-DV=8"}};
  EXPECT_EQ(clkiln({"warm"}).status, 0);
  EXPECT_EQ(layered(script).compiles, 0U);
}

TEST_F(ReleasedFormats, OldEntriesAreNeitherServedNorSentAndOneWithASecretIsNotExported) {
  execute({"cp", "-r", version_2 + "cache", "cache"});
  chmod("cache", 0700);
  EXPECT_THAT(clkiln({"explain"}).output, HasSubstr("it failed with CL_BUILD_PROGRAM_FAILURE"));
  for (const StoredFile& file : stored_files(cache(), Part::entries))
    EXPECT_FALSE(follows_todays_rules(read_entry(cache(), file.key).value_or(Entry()).key_inputs));
  EXPECT_THAT(clkiln({"push", "--dry-run"}).output, StartsWith("0 entries and 0 plans would"));
  const Ran exported = clkiln({"export", "bundle"});
  EXPECT_THAT(exported.output, StartsWith("2 entries and 2 recipes"));
  EXPECT_THAT(exported.errors, HasSubstr("the value of POCL_EXAMPLE_TOKEN"));
  ASSERT_EQ(execute({"grep", "-r", "swordfish", "cache"}).status, 0);
  clkiln({"clear"});
  EXPECT_EQ(execute({"grep", "-r", "-e", "swordfish", "-e", "scripted_application", "-e", "-DV", "cache"}).status, 1);
}

TEST_F(ReleasedFormats, AJobOfVersion2OpensAndGivesAnEntryUnderTodaysKey) {
  Job job = open_job(read_file(version_2 + "job"));
  auto& task = std::get<StoreTask>(job.task);
  EXPECT_EQ(task.stored.recipe.options, "-DV=7");
  EXPECT_EQ(job.origin.host, "host");
  EXPECT_THAT(job.destination.remote, StartsWith("file://"));
  EXPECT_FALSE(job.destination.takes_sources);

  // The same job, for this machine's device and driver, and for no remote.
  variables_.push_back(leaves_store_job);
  const File lock = keep_finisher_out();
  execute(application({{"result", writes_7, ""}}), {"OPENCL_LAYERS=" + layer_file});
  const std::string path = cache().path(Part::spool, list_folder(cache().path(Part::spool)).at(0));
  const Job today = open_job(read_file(path));
  task.device_name = std::get<StoreTask>(today.task).device_name;
  write(path, seal_job({job.key, job.task, today.environment, {}, job.priority, today.origin}));
  EXPECT_EQ(clkiln({"flush"}).status, 0);
  EXPECT_EQ(layered(Script{{"result", writes_v, "-DV=7"}}).compiles, 0U);
}

TEST_F(ReleasedFormats, EntriesThatHoldTheirOwnerAndPiecesOpenWhole) {
  for (const std::string bundle : {"", "bundle", "binaries-bundle", "again"}) {
    remove_tree("cache");
    if (bundle.empty()) execute({"install", "-d", "-m", "700", "cache"});
    if (bundle.empty()) execute({"cp", "-r", version_3 + "cache/.", "cache"});
    if (!bundle.empty()) clkiln({"import", bundle == "again" ? bundle : version_3 + bundle});
    EXPECT_THAT(clkiln({"verify"}).output, AllOf(StartsWith("3 entries and "), HasSubstr(" 0 damaged"))) << bundle;
    EXPECT_THAT(clkiln({"push", "--dry-run"}).output,
                AllOf(HasSubstr("2 entries and"), HasSubstr("1 left out: its application had remote=off")));
    const Use of_mesa = find_use_of(cache(), "inhouse");
    EXPECT_THAT(code_of({cache().root()}, of_mesa).value_or(Entry()).pieces, testing::SizeIs(3));
    const Entry of_pocl = read_entry(cache(), find_use_of(cache(), "application").entry).value_or(Entry());
    EXPECT_THAT(code_in(of_pocl.binary), testing::SizeIs(1));
    if (bundle.empty()) clkiln({"export", "again"});
    EXPECT_THAT(clkiln({"clear", "--application", "inhouse"}).output, StartsWith("1 entries removed"));
    EXPECT_THAT(all_that_is_in("cache"), AllOf(Not(HasSubstr("inhouse")), Not(HasSubstr("-DV=9"))));
  }
  const std::string on_remote = "54/54bf6d1b6724d0bf4b3a78f30b31bfab8a55bad586e4af368ca5f1fa9199010d";
  const std::string sealed =
      KeyRing("", {version_1 + "test.pub"}).verify(name_of(on_remote), read_file(version_3 + "remote/" + on_remote));
  EXPECT_EQ(open_entry(sealed, name_of(on_remote)).options, "-DV=8");
}

TEST_F(ReleasedFormats, AnEntryOfVersion1ServesUnlessItIsDamagedOrHoldsTheOptionsOfAnother) {
  const Script script{{"result", writes_7, ""}};
  layered(script);
  const EntryOfVersion1 old{latest_entry(), "application"};
  clkiln({"clear"});
  cache().write(Part::entries, old.code.key, seal(old));
  const Ran ran = layered(script, {"POCL_DEBUG=llvm"});
  expect_result(ran, 7);
  EXPECT_EQ(ran.compiles, 0U);
  EXPECT_THAT(ran.errors, Not(HasSubstr("llvm_codegen")));

  execute({"cp", "-r", version_3 + "unfit/entries", "cache"});
  EXPECT_THAT(clkiln({"verify", "--remove"}).output,
              AllOf(HasSubstr("k.so is damaged: it is cut short; removed"),
                    HasSubstr("its binary holds the options of another build; removed"), HasSubstr(" 2 damaged")));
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
