// Nothing private leaves: see docs/privacy.md.
#include <filesystem>
#include <set>

#include "runtime/cache/store/plan.h"
#include "runtime/support/envelope.h"
#include "runtime/support/os/resources.h"
#include "tools/lib/checks/dice.h"
#include "tools/lib/transfer/bundle.h"
#include "unit_tests/support/remotes.h"

namespace clkiln {
namespace {

/// The content of a file, or of all files below a folder, with bundles and large records unpacked.
std::string all_that_is_in(const std::string& path) {
  std::string text;
  if (path.ends_with(".bundle")) {
    read_bundle(path, [&](const BundleMember& member) { text += member.bytes; });
    return text;
  }
  std::error_code missing;
  for (const auto& file : std::filesystem::recursive_directory_iterator(path, missing)) {
    const std::string bytes = file.is_regular_file() ? read_file_if_present(file.path()).value_or("") : "";
    text += file.path().filename().string() + bytes;
    if (bytes.starts_with(envelope_magic)) text += join(unseal_all(bytes.substr(4, 4), bytes), "");
  }
  return text;
}

class MarkedRuns : public OnEachDriver {
 protected:
  /// Each of a run's words ends in its number.
  struct Run {
    std::string number;
    bool is_private = false;
    std::string application() const { return "application" + number; }
    Strings source_words() const { return {"comment" + number, "header" + number}; }
    Strings code_words() const { return {"kernel" + number, "option" + number, application()}; }
    std::string password() const { return "password" + number; }
  };

  void play_run(Dice& dice) {
    Run& run = runs_.emplace_back(Run{fmt::format("_{}_", runs_.size())});
    const std::string remote = dice.any_of({"", "off", "one", "two"});
    const bool shares = dice.chance(30);
    run.is_private = remote == "off";
    const std::string folder = fmt::format("inc{}", runs_.size());
    write(folder + "/v.h", fmt::format("#define V 1 // {}\n", run.source_words()[1]));
    // The common program lets the plans of the earlier runs be built ahead, and the warning quotes the source.
    const std::string options = fmt::format("-I {} -DW={}", folder, run.code_words()[1]);
    const std::string own = fmt::format("{}kernel void {}(global int* out) {{ *out == V; }} // {}\n", includes_v,
                                        run.code_words()[0], run.source_words()[0]);
    Strings command = application({{"result", includes_v, options}, {"result", own, options}, {"shell", "sleep 0.4"}});
    ASSERT_EQ(symlink(command[0].c_str(), run.application().c_str()), 0);
    command[0] = path(run.application());
    Strings variables = settings_for(remote, shares);
    for (const char* name :
         {"POCL_TOKEN=", "MESA_TOKEN=", "NEO_TOKEN=", "NEO4J_PASSWORD=", "CL_CONFIG_TOKEN=", "GPU_TOKEN="})
      variables.push_back(name + run.password());
    const Ran ran = layered(command, variables);
    EXPECT_THAT(ran.output, HasSubstr("result")) << ran.errors;
    if (remote.empty() || run.is_private) return;
    allow(remote, run, shares);
    EXPECT_TRUE(contains(all_that_is_in(remote), run.code_words()[0])) << clkiln({"explain"}).output;
  }

  void play_push(Dice& dice) {
    const std::string remote = dice.any_of({"one", "two"});
    const bool shares = dice.chance(30);
    const bool is_dry = dice.chance(25);
    const std::string pattern = any_pattern(dice);
    Strings command{"push", "--application", pattern};
    if (is_dry) command.emplace_back("--dry-run");
    EXPECT_EQ(clkiln(command, settings_for(remote, shares)).status, 0);
    for (const Run& run : runs_) {
      if (!is_dry && !run.is_private && is_chosen(pattern, run.application())) allow(remote, run, shares);
    }
  }

  void play_export(Dice& dice) {
    const std::string bundle = fmt::format("{}.bundle", allowed_.size());
    const std::string kind = dice.any_of({"--max-age=1d", "--binaries-only", "--recipes-only"});
    const std::string pattern = any_pattern(dice);
    if (clkiln({"export", bundle, kind, "--application", pattern}).status != 0) return;  // it has been cleared
    for (const Run& run : runs_) {
      if (is_chosen(pattern, run.application())) allow(bundle, run, kind != "--binaries-only");
    }
    bundles_.push_back(bundle);
  }

  void play_clear() {
    const File lock = keep_finisher_out();
    EXPECT_EQ(clkiln({"clear"}).status, 0);
    expect_only("cache", {});
  }

  void expect_only(const std::string& place, const std::set<std::string>& allowed) const {
    const std::string text = all_that_is_in(place);
    for (const Run& run : runs_) {
      for (const std::string& word : joined(joined(run.source_words(), run.code_words()), {run.password()}))
        EXPECT_TRUE(allowed.contains(word) || !contains(text, word)) << place << " holds " << word;
    }
  }

  void expect_no_leak() {
    for (const auto& [place, words] : allowed_) expect_only(place, words);
    const std::string here = all_that_is_in("cache") + clkiln({"explain", "-v", "-n", "100"}).output;
    for (const Run& run : runs_) EXPECT_FALSE(contains(here, run.password()));
  }

  Strings bundles_;

 private:
  Strings settings_for(const std::string& remote, bool shares) const {
    const std::string address = remote.empty() || remote == "off" ? remote : "file://" + path(remote);
    return {"CLKILN_REMOTE=" + address, "CLKILN_SIGNING_KEY=" SOURCE_FOLDER "/unit_tests/fixtures/1/test.key",
            "CLKILN_REMOTE_TIMEOUT=20s", shares ? "CLKILN_SHARE_SOURCES=on" : "CLKILN_SHARE_SOURCES="};
  }
  std::string any_pattern(Dice& dice) const {
    return dice.chance(50) ? "*" : runs_[dice.below(runs_.size())].application();
  }
  void allow(const std::string& place, const Run& run, bool with_sources) {
    for (const std::string& word : joined(run.code_words(), with_sources ? run.source_words() : Strings()))
      allowed_[place].insert(word);
  }

  std::vector<Run> runs_;
  std::map<std::string, std::set<std::string>> allowed_{{"one", {}}, {"two", {}}};
};
ON_EACH_DRIVER(MarkedRuns);

TEST_P(MarkedRuns, LeaveNoWordWhereItMayNotBe) {
  const uint64_t seed = std::atoi(variable("TEST_SEED").c_str()) + driver().name.size();
  Dice dice(seed);
  play_run(dice);
  for (int step = 0; step < 14 && !HasFailure(); ++step) {
    SCOPED_TRACE(fmt::format("step {} of seed {}", step, seed));
    const size_t choice = dice.below(20);
    if (choice < 9)
      play_run(dice);
    else if (choice < 13)
      play_push(dice);
    else if (choice < 17)
      play_export(dice);
    else if (choice < 18)
      play_clear();
    else if (!bundles_.empty())
      clkiln({"import", dice.any_of(bundles_)});
    expect_no_leak();
  }
  play_clear();
}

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
