// Applications with marked words build near copies of each other's programs, while the cache is pushed, exported,
// imported and cleared at random. No word may turn up where docs/privacy.md does not allow it.
#include <set>

#include "runtime/jobs/side_builds.h"
#include "tools/lib/checks/dice.h"
#include "unit_tests/support/leaks.h"
#include "unit_tests/support/remotes.h"

namespace clkiln {
namespace {

class MarkedRuns : public OnEachDriver {
 protected:
  enum class Kind { without_remote, remote_off, uploading, private_by_a_later_rule };

  /// Each of a run's words ends in its number.
  struct Run {
    std::string number;
    Kind kind = Kind::without_remote;

    std::string word(const std::string& name) const { return name + number; }
    std::string program() const { return word("application"); }
    std::string application() const { return kind == Kind::private_by_a_later_rule ? word("label") : program(); }
    bool is_private() const { return kind == Kind::remote_off || kind == Kind::private_by_a_later_rule; }
    Strings source_words() const { return {word("comment"), word("header")}; }
    Strings code_words() const { return {word("kernel"), word("option"), word("folder"), program(), word("label")}; }
    /// It is in the code of a program that a rule keeps from every remote.
    std::string secret() const { return word("secret"); }
    std::string password() const { return word("password"); }
    Strings all_words() const { return joined(joined(source_words(), code_words()), {secret(), password()}); }
  };

  void SetUp() override {
    OnEachDriver::SetUp();
    variables_.insert(variables_.end(), {"XDG_CONFIG_HOME=" + path("config"), "MESA_DISK_CACHE_MULTI_FILE=1"});
    add_rule("source = 'CONFIDENTIAL'");
  }

  void play_run(Dice& dice, Kind kind) {
    const Run& run = runs_.emplace_back(Run{fmt::format("_{}_", runs_.size()), kind});
    const std::string remote = kind == Kind::uploading ? dice.any_of({"one", "two"}) : "";
    const bool shares = dice.chance(30);
    Strings command = application(script_of(run));
    ASSERT_EQ(symlink(command[0].c_str(), run.program().c_str()), 0);
    command[0] = path(run.program());
    Strings variables = settings_for(kind == Kind::remote_off ? "off" : remote, shares);
    if (run.application() != run.program()) variables.push_back("CLKILN_LABEL=" + run.application());
    for (const char* name :
         {"POCL_TOKEN=", "MESA_TOKEN=", "NEO_TOKEN=", "NEO4J_PASSWORD=", "CL_CONFIG_TOKEN=", "GPU_TOKEN="})
      variables.push_back(name + runs_[0].password());  // the same in all runs, or they would share no key
    // With one home, runs that are set up alike have the same workers.
    if (driver().name == pocl().name) variables.push_back("HOME=" + path("home-common"));
    pretend_recent_first_build(cache());
    const Ran ran = layered(command, variables);
    EXPECT_THAT(ran.output, HasSubstr("result")) << ran.errors;
    if (kind == Kind::private_by_a_later_rule) add_rule(fmt::format("application = '{}'", run.program()));
    look_into_what_it_gets(run);
    if (remote.empty()) return;
    allow(remote, run, shares);
    EXPECT_TRUE(contains(all_that_is_in(remote), run.word("kernel"))) << clkiln({"explain"}).output;
  }

  void play_push(Dice& dice, const std::string& pattern) {
    const std::string remote = dice.any_of({"one", "two"});
    const bool shares = dice.chance(30);
    EXPECT_EQ(clkiln({"push", "--application", pattern}, settings_for(remote, shares)).status, 0);
    for (const Run& run : runs_) {
      if (!run.is_private() && is_chosen(pattern, run.application())) allow(remote, run, shares);
    }
  }

  void play_export(const std::string& kind, const std::string& pattern) {
    const std::string bundle = fmt::format("{}.bundle", allowed_.size());
    if (clkiln({"export", bundle, kind, "--application", pattern}).status != 0) return;  // it has been cleared
    allowed_[bundle];
    for (const Run& run : runs_) {
      if (!is_chosen(pattern, run.application())) continue;
      allow(bundle, run, kind != "--binaries-only");
      allowed_[bundle].insert(run.secret());
    }
    bundles_.push_back(bundle);
  }

  void play_clear(const std::string& pattern) {
    const File lock = keep_finisher_out();
    EXPECT_EQ(clkiln(pattern == "*" ? Strings{"clear"} : Strings{"clear", "--application", pattern}).status, 0);
    std::set<std::string> of_others;
    for (const Run& run : runs_) {
      for (const std::string& word : is_chosen(pattern, run.application()) ? Strings() : run.all_words())
        of_others.insert(word);
    }
    expect_only("cache", of_others);
  }

  void play_any(Dice& dice) {
    const size_t choice = dice.below(20);
    const std::string pattern = dice.chance(40) ? "*" : runs_[dice.below(runs_.size())].application();
    if (choice < 4)
      play_run(dice, static_cast<Kind>(dice.below(4)));
    else if (choice < 9)
      play_push(dice, pattern);
    else if (choice < 14)
      play_export(dice.any_of({"--max-age=1d", "--binaries-only", "--recipes-only"}), pattern);
    else if (choice < 17)
      play_clear(pattern);
    else if (!bundles_.empty())
      clkiln({"import", dice.any_of(bundles_)});
  }

  void expect_no_leak() {
    for (const auto& [place, words] : allowed_) expect_only(place, words);
    const std::string here = all_that_is_in("cache") + clkiln({"explain", "-v", "-n", "100"}).output;
    EXPECT_FALSE(contains(here, runs_[0].password()));
  }

  std::vector<Run> runs_;

 private:
  /// Its first program is a harmless edit of the others' first, and its second has an unused macro of its own. Its
  /// third has the others' kernel and one of its own with a table, a warning that quotes the source, and is built while
  /// a thread loads a confidential one.
  static Script script_of(const Run& run) {
    const std::string folder = "-I " + run.word("folder");
    const std::string common = fmt::format("// {}\n{}", run.word("comment"), includes_v);
    const std::string own = fmt::format(
        "{0}static constant int {1}_table[] = {{1, 2}};\nkernel void {1}(global int* out) {{ *out == V; *out = "
        "{1}_table[*out & 1]; }} // {2}\n",
        includes_v, run.word("kernel"), run.word("comment"));
    const std::string closed = fmt::format("// CONFIDENTIAL\nkernel void closed(global int* {0}) {{ *{0} = {1}; }}",
                                           run.secret(), run.number.substr(1, run.number.size() - 2));
    make_folders(run.word("got"));
    return {{"write", run.word("folder") + "/v.h", fmt::format("#define V 1 // {}\n", run.word("header"))},
            {"source", "a", common},
            {"build", "a", folder},
            {"save", "a", run.word("got") + "/a"},
            {"source", "b", common},
            {"build", "b", fmt::format("{} -DW={}", folder, run.word("option"))},
            {"save", "b", run.word("got") + "/b"},
            {"run", "b"},
            {"result-while-loading", own, folder, closed}};
  }

  void look_into_what_it_gets(const Run& run) {
    const std::string listed = clkiln({"list", "--application", run.application()}).output;
    const std::string key_of_first = split(listed, "\n").back().substr(0, 16);
    EXPECT_EQ(clkiln({"extract", key_of_first, run.word("got") + "/extracted"}).status, 0) << listed;
    write(run.word("got") + "/inspected", clkiln({"inspect", key_of_first}).output);
    EXPECT_THAT(all_that_is_in(run.word("got") + "/extracted"), HasSubstr(run.word("comment")));
    const Strings own = run.all_words();
    expect_only(run.word("got"), {own.begin(), own.end()});
  }

  void expect_only(const std::string& place, const std::set<std::string>& allowed) const {
    const std::string text = all_that_is_in(place);
    for (const Run& run : runs_) {
      for (const std::string& word : run.all_words())
        EXPECT_TRUE(allowed.contains(word) || find_in(text, word) == std::string::npos) << place << " holds " << word;
    }
  }

  void add_rule(const std::string& condition) {
    rules_ += fmt::format("[[rule]]\n{}\nremote = 'off'\n", condition);
    write("config/clkiln/config.toml", rules_);
  }
  Strings settings_for(const std::string& remote, bool shares) const {
    const std::string address = remote.empty() || remote == "off" ? remote : "file://" + path(remote);
    return {"CLKILN_REMOTE=" + address, "CLKILN_SIGNING_KEY=" SOURCE_FOLDER "/unit_tests/fixtures/1/test.key",
            "CLKILN_REMOTE_TIMEOUT=20s", shares ? "CLKILN_SHARE_SOURCES=on" : "CLKILN_SHARE_SOURCES="};
  }
  void allow(const std::string& place, const Run& run, bool with_sources) {
    for (const std::string& word : joined(run.code_words(), with_sources ? run.source_words() : Strings()))
      allowed_[place].insert(word);
  }

  std::string rules_;
  Strings bundles_;
  std::map<std::string, std::set<std::string>> allowed_{{"one", {}}, {"two", {}}};
};
ON_EACH_DRIVER(MarkedRuns);
INSTANTIATE_TEST_SUITE_P(With, MarkedRuns, testing::Values([] {
                           TestDriver insisting = nvidia_stand_in();
                           insisting.compiler = "nvidia";
                           return insisting;
                         }()),
                         testing::PrintToStringParamName());

TEST_P(MarkedRuns, LeaveNoWordWhereItMayNotBe) {
  const uint64_t seed = std::atoi(variable("TEST_SEED").c_str()) + driver().name.size();
  Dice dice(seed);
  // Whatever the seed, a public application takes code from private ones.
  play_run(dice, Kind::remote_off);
  play_run(dice, Kind::private_by_a_later_rule);
  play_run(dice, Kind::uploading);
  play_push(dice, "*");
  play_export("--max-age=1d", runs_.back().application());
  expect_no_leak();
  play_clear(runs_[0].application());
  for (int step = 0; step < 7 && !HasFailure(); ++step) {
    SCOPED_TRACE(fmt::format("step {} of seed {}", step, seed));
    play_any(dice);
    expect_no_leak();
  }
  play_clear("*");
}

}  // namespace
}  // namespace clkiln
