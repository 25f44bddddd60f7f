// Nothing private leaves: see docs/privacy.md.
#include "runtime/cache/store/plan.h"
#include "runtime/support/envelope.h"
#include "runtime/support/os/resources.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/leaks.h"
#include "unit_tests/support/remotes.h"

namespace clkiln {
namespace {

class Privacy : public QuickRemotes {
 protected:
  std::string remote() const { return "file://" + path("shared"); }
  Strings uploading() const { return {"CLKILN_REMOTE=" + remote(), "CLKILN_SIGNING_KEY=" + path("site.key")}; }
  static Strings named(const std::string& kernel, const std::string& options = "") {
    return {"result", fmt::format("{}kernel void {}(global int* out) {{ *out = 1; }} // a comment\n", writes_7, kernel),
            options};
  }
};

TEST_F(Privacy, AGuessLeavesOnlyOnceAnApplicationHasUsedIt) {
  NEEDS(guesses_that_fit(available_resources()) > 0, "two cores");
  layered(Script{named("common"), named("guessed")});
  layered(Script{named("common", "-DB"), until_entries(4)}, uploading());
  EXPECT_THAT(clkiln({"push", "--dry-run"}).output,
              HasSubstr("1 left out: it is a guess that no application has used"));
  EXPECT_THAT(all_that_is_in("shared"), AllOf(HasSubstr("common"), Not(HasSubstr("guessed"))));
  EXPECT_THAT(clkiln({"export", "all.bundle"}).output, StartsWith("3 entries and 3 recipes"));

  EXPECT_EQ(layered(Script{named("guessed", "-DB")}, uploading()).compiles, 0U);
  EXPECT_THAT(clkiln({"export", "all.bundle"}).output, StartsWith("4 entries and 4 recipes"));
  EXPECT_EQ(layered(Script{named("guessed", "-DB")}, reader(remote())).compiles, 0U);
}

TEST_F(Privacy, WithoutItsSourceARemoteStillServesABatchAndTheWholeLog) {
  const std::string warns = "#warning quoted // not for customers\n" + writes_7;
  const Script script{named("first"), {"source", "p", warns}, {"build", "p", ""}, {"queries", "p"}, named("last")};
  const Ran first = layered(script, writer(remote()));
  ASSERT_THAT(first.output, HasSubstr("quoted"));
  EXPECT_THAT(all_that_is_in("shared"), AllOf(Not(HasSubstr("quoted")), Not(HasSubstr("a comment"))));
  const CacheFolder written(path("writer"));
  const auto plan = read_record<Plan>(written.path(Part::plans, stored_files(written, Part::plans).at(0).key));
  const CacheKey list = remote_name_of_keys(plan.value_or(Plan()).steps.at(0).key);
  EXPECT_TRUE(exists(fmt::format("shared/{}/{}", list.substr(0, 2), list)));
  const Ran second = layered(script, reader(remote()));
  EXPECT_EQ(second.output, first.output);
  EXPECT_EQ(second.compiles, 0U);
}

TEST_F(Privacy, ABundleOfBinariesServesHitsWithTheirLogs) {
  const Script script{
      {"source", "p", "#warning quoted\n" + writes_7}, {"build", "p", ""}, {"queries", "p"}, named("last")};
  const Ran first = layered(script);
  EXPECT_EQ(clkiln({"export", "--binaries-only", "b.bundle"}).output, "2 entries and 0 recipes exported\n");
  EXPECT_THAT(all_that_is_in("b.bundle"), AllOf(Not(HasSubstr("quoted")), Not(HasSubstr("a comment"))));
  remove_tree("cache");
  ASSERT_EQ(clkiln({"import", "b.bundle"}).status, 0);
  EXPECT_EQ(clkiln({"verify"}).status, 0);
  const Ran second = layered(script);
  EXPECT_EQ(second.output, first.output);
  EXPECT_EQ(second.compiles, 0U);
}

TEST_F(Privacy, ARunWithTheRemoteOffStaysHereThroughPushAndWarm) {
  layered(Script{named("secret_a"), named("secret_b")}, {"CLKILN_REMOTE=off"});
  layered(Script{named("open")});
  const Strings sharing = joined(uploading(), {"CLKILN_SHARE_SOURCES=on"});
  EXPECT_THAT(clkiln({"push", "--dry-run"}, sharing).output, HasSubstr("1 entries and 0 plans would be uploaded"));
  EXPECT_THAT(clkiln({"push", "--application", "other"}, sharing).output, StartsWith("0 entries uploaded"));
  EXPECT_FALSE(exists("shared"));
  EXPECT_EQ(clkiln({"push"}, sharing).output,
            "1 entries uploaded, 0 there already, 0 refused\n2 left out: its application had remote=off\n");
  EXPECT_THAT(clkiln({"warm"}, joined(sharing, pocl().variables)).output, HasSubstr("3 built"));
  EXPECT_THAT(all_that_is_in("shared"), AllOf(HasSubstr("open"), Not(HasSubstr("secret_"))));
}

TEST_F(Privacy, NothingIsUploadedWhileTheSettingsCannotBeRead) {
  for (const char* text : {"remote = \"off", "remote = \"of\""}) {
    write("config/clkiln/config.toml", text);
    const Ran ran = layered(Script{named("unsure", fmt::format("-DN={}", std::strlen(text)))},
                            joined(uploading(), {"XDG_CONFIG_HOME=" + path("config")}));
    EXPECT_THAT(ran.errors, HasSubstr("nothing is uploaded"));
    clkiln({"push"}, uploading());
    EXPECT_FALSE(exists("shared"));
  }
}

TEST_F(Privacy, AVariableWithoutAnExactNameIsExplainedButNeverShown) {
  layered(seven_, {"MESA_TOKEN=first-password", "LP_NATIVE_VECTOR_WIDTH=128"});
  layered(seven_, {"MESA_TOKEN=second-password", "LP_NATIVE_VECTOR_WIDTH=128"});
  EXPECT_THAT(clkiln({"explain", "-n", "1"}).output, HasSubstr("MESA_TOKEN changed"));
  const Ran extracted = clkiln({"extract", stored_files(cache(), Part::entries).at(0).key, "extracted"});
  ASSERT_EQ(extracted.status, 0) << extracted.errors;
  EXPECT_THAT(all_that_is_in("extracted"),
              AllOf(HasSubstr("LP_NATIVE_VECTOR_WIDTH=128"), HasSubstr("the value of MESA_TOKEN")));
  EXPECT_THAT(all_that_is_in("extracted") + all_that_is_in("cache"), Not(HasSubstr("-password")));
}

TEST_F(Privacy, AJobHoldsNoValueAndWaitsForAProcessThatHasIt) {
  const Strings with_token = joined(pocl().variables, {"POCL_TOKEN=a-password", leaves_store_job});
  make_folders(cache().root(), 0700);
  write(cache().path(Part::locks), "");  // no finisher can start
  execute(application(seven_), joined(with_token, {"OPENCL_LAYERS=" + layer_file}));
  unlink(cache().path(Part::locks).c_str());
  EXPECT_THAT(all_that_is_in("cache"), AllOf(HasSubstr("POCL_TOKEN"), Not(HasSubstr("a-password"))));
  clkiln({"flush"}, {"POCL_TOKEN=another"});
  EXPECT_THAT(stored_files(cache(), Part::entries), IsEmpty());
  clkiln({"flush"}, with_token);
  EXPECT_EQ(layered(seven_, with_token).compiles, 0U);
}

TEST_F(Privacy, NeitherAPlanNorARecipeBringsALocalFileIntoTheCache) {
  NEEDS(guesses_that_fit(available_resources()) > 0, "two cores");
  const Script script{named("common"),
                      {"result", fmt::format("#if 0\n#include \"{}\"\n#endif\n{}", path("private"), writes_7), ""}};
  layered(script);
  clkiln({"export", "--recipes-only", "plan.bundle"});
  remove_tree("cache");
  write("private", "a local secret");
  clkiln({"import", "plan.bundle"});
  EXPECT_THAT(layered(Script{script[0], until_entries(2)}).output, HasSubstr("shell 0"));
  EXPECT_THAT(clkiln({"warm", "plan.bundle"}).output, HasSubstr("private is not one that it was built with"));
  EXPECT_THAT(all_that_is_in("cache"), Not(HasSubstr("a local secret")));
}

}  // namespace
}  // namespace clkiln
