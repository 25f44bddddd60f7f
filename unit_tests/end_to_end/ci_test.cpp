// What keeps a CI green: a run's own counts, the cache's age, and the steps of the GitHub action.
#include <nlohmann/json.hpp>

#include "runtime/cache/store/store.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

class Ci : public Machine {
 protected:
  TestDriver driver() const override { return rusticl(); }
  static Strings writing(int value) { return {"result", writes_v, fmt::format("-DV={}", value)}; }
  Ran run(const Strings& options, const Script& script) {
    return clkiln(joined(joined({"run"}, options), joined({"--"}, application(script))));
  }
  nlohmann::json json_of(const Strings& arguments) { return nlohmann::json::parse(clkiln(arguments).output); }
  void age(const std::string& folder) {
    execute({"find", folder, "-type", "f", "-exec", "touch", "-d", "3 days ago", "{}", "+"});
  }
};

TEST_F(Ci, TwoJobsAtOnceOnOneCacheEachReportTheirOwnCounts) {
  layered(Script{writing(1)});
  const auto job = [](const std::string& name, const std::string& other, Script script) {
    script.insert(script.begin() + 1,
                  {"shell", fmt::format("touch {}; until [ -e {} ]; do sleep 0.01; done", name, other)});
    return as_command(
        joined({clkiln_path, "run", "--summary", "--stats-file", name + ".json", "--"}, application(script)));
  };
  const Ran ran = execute(
      {"sh", "-c",
       job("a", "b", {writing(1), writing(2), writing(3)}) + "& " +
           job("b", "a",
               {writing(1), writing(1), {"result", "// __TIME__\n#define V (sizeof __TIME__)\n" + writes_v, ""}}) +
           "; wait"});
  const auto counts = [](const char* path) {
    const auto stats = nlohmann::json::parse(read_file(path));
    return std::vector<int>{stats.at("hits"), stats.at("misses"), stats.at("bypassed")};
  };
  EXPECT_THAT(counts("a.json"), ElementsAre(1, 2, 0));
  EXPECT_THAT(counts("b.json"), ElementsAre(2, 0, 1));
  EXPECT_THAT(ran.errors,
              AllOf(HasSubstr("1 of 3 builds came from the cache"), HasSubstr("2 compiled: an option changed"),
                    HasSubstr("2 of 3 builds came from the cache"), HasSubstr("1 not cached")));
}

TEST_F(Ci, AColdBuildFailsTheRunIfAskedAndTheApplicationsOwnStatusWins) {
  const Script script{writing(1), {"source", "p", "a test of what the compiler refuses"}, {"build", "p", ""}};
  const Ran cold = run({"--fail-on-miss"}, script);
  EXPECT_EQ(cold.status, 1);
  EXPECT_THAT(cold.errors, HasSubstr("the cache lacked 1 build"));
  EXPECT_EQ(run({"--fail-on-miss"}, script).status, 0);
  EXPECT_EQ(
      clkiln({"run", "--fail-on-miss", "--", "sh", "-c", as_command(application({writing(2)})) + "; exit 5"}).status,
      5);
  const Ran refused = clkiln({"run", "--stats-file", "no/such/folder", "--", "touch", "ran"});
  EXPECT_THAT(refused.errors, HasSubstr("no/such/folder"));
  EXPECT_FALSE(exists("ran"));
}

TEST_F(Ci, ListAndExplainGiveJsonAndFilter) {
  layered(Script{writing(1), writing(1), writing(2)});
  layered(Script{{"source", "p", "#error"}, {"build", "p", "-DA=\xff"}}, pocl().variables);
  EXPECT_EQ(json_of({"list", "--json"}).at(1).at("key"), stored_files(cache(), Part::entries).at(1).key);
  EXPECT_EQ(json_of({"list", "--json", "--outcome", "reused"}).size(), 1U);
  EXPECT_EQ(json_of({"list", "--json", "--application", "script*"}).size(), 2U);
  EXPECT_EQ(clkiln({"list", "--json", "--application", "other"}).output, "[]\n");
  EXPECT_EQ(json_of({"explain", "--json", "--outcome", "miss"}).size(), 3U);
  EXPECT_EQ(json_of({"explain", "--json", "scripted_application"}).at(1).at("outcome"), "reused");
  EXPECT_EQ(clkiln({"explain", "--outcome", "lost"}).status, 2);
}

TEST_F(Ci, TheTimeOfLastUseSurvivesAPipeAndTrimDropsWhatIsOld) {
  write("v.h", "#define V 1");
  write("old/v.h", "#define V 2");
  const Script fresh{{"result", includes_v, "-I ."}};
  layered(Script{fresh[0], {"result", "#include \"old/v.h\"\n" + writes_v, "-I ."}});
  age("cache");
  layered(fresh);
  const Ran piped = execute({"sh", "-c", R"("$0" export - | CLKILN_CACHE_DIR=new "$0" import -)", clkiln_path});
  EXPECT_THAT(piped.output, StartsWith("2 entries and 2 recipes imported"));
  for (const std::string folder : {"cache", "new"}) {
    const Strings there{"CLKILN_CACHE_DIR=" + path(folder)};
    EXPECT_THAT(clkiln({"trim", "--max-age", "2d"}, there).output, StartsWith("1 entries removed")) << folder;
    EXPECT_EQ(stored_files(CacheFolder(path(folder)), Part::recipes).size(), 1U);
    EXPECT_EQ(layered(fresh, there).compiles, 0U);
  }
  EXPECT_EQ(stored_files(cache(), Part::headers).size(), 1U);
}

TEST_F(Ci, ExplainTellsAnotherProgramFromAnEditAndNamesEveryChangeIfAsked) {
  const auto latest = [&](const Script& script) {
    return layered(script), json_of({"explain", "--json", "-n", "1"}).at(0).at("reason");
  };
  EXPECT_EQ(latest({writing(1), {"result", "enum { another };\n" + writes_7, ""}}), "first build of this program");
  EXPECT_THAT(latest({{"result", "enum { edited };\n" + writes_7, ""}}).get<std::string>(),
              StartsWith("the source changed; see"));
  EXPECT_EQ(latest({{"source", "p", writes_7}, {"build", "p", "NULL"}, {"result", writes_7, "-DA"}}),
            "option -DA was added");
  layered(Script{{"result", writes_v, "-DV=1 -DA -DB -DC -DD -DE -DF"}});
  EXPECT_THAT(clkiln({"explain", "-n", "1"}).output, HasSubstr("and 3 more changes"));
  EXPECT_THAT(clkiln({"explain", "-n", "1", "-v"}).output,
              AllOf(HasSubstr("option -DF was added"), Not(HasSubstr("more changes"))));
}

TEST_F(Ci, TheActionsStepsInstallRunAndSumUpAlsoAfterAFailure) {
  ASSERT_EQ(execute({"cmake", "--install", BUILD_FOLDER, "--strip", "--prefix", path("tree")}).status, 0);
  execute({"sh", "-c", "tar c tree | gzip -1 >'an archive'"});
  variables_.insert(
      variables_.end(),
      {"RUNNER_OS=Linux", "RUNNER_ARCH=X64", "RUNNER_TEMP=" + path(""), "GITHUB_WORKFLOW=w", "GITHUB_JOB=j",
       "GITHUB_RUN_ID=1", "GITHUB_RUN_ATTEMPT=1", "GITHUB_OUTPUT=" + path("outputs"), "GITHUB_PATH=" + path("paths"),
       "GITHUB_STEP_SUMMARY=" + path("summary"), "FAIL_ON_MISS=false", "MAX_SIZE=200M", "MAX_AGE=14d"});
  const auto step = [&](const std::string& name, const Strings& inputs = {}) {
    write("outputs", "");
    return execute({SOURCE_FOLDER "/packaging/action/" + name}, inputs).status;
  };
  const auto output = [](const char* name) { return value_in(split(read_file("outputs"), "\n"), name); };
  ASSERT_EQ(step("prepare", {"MATRIX={\"size\": 1}"}), 0);
  const std::string key = output("key");
  EXPECT_THAT(output("new-key"), StartsWith(key));
  step("prepare", {"MATRIX={\"size\": 2}"});
  EXPECT_NE(output("key"), key);
  ASSERT_EQ(step("install", {"ARCHIVE=an archive", "PREFIX=" + output("prefix")}), 0);
  variables_.push_back(fmt::format("PATH={}:{}", trim(read_file("paths")), variable("PATH")));

  const std::string command = "COMMAND=" + as_command(application({writing(1)}));
  EXPECT_EQ(step("run", {command + "; exit 3"}), 3);
  EXPECT_EQ(step("finish"), 0);
  EXPECT_EQ(read_file("outputs"), "changed=true\nhits=0\nmisses=1\n");
  EXPECT_THAT(read_file("summary"),
              AllOf(HasSubstr("| 0 | 1 | 0 |"), testing::ContainsRegex("\n    [^\n]*first build")));
  EXPECT_EQ(step("run", {command, "FAIL_ON_MISS=true"}), 0);
  EXPECT_EQ(step("finish"), 0);
  EXPECT_EQ(read_file("outputs"), "changed=false\nhits=1\nmisses=0\n");

  age("cache");
  step("run", {command});
  step("finish");
  EXPECT_EQ(output("changed"), "true") << "the new time of last use must be saved";

  // Another runner has its workspace elsewhere.
  const auto carry = [&](const char* way, const std::string& runner, const std::string& folder) {
    make_folders(runner);
    return execute({SOURCE_FOLDER "/packaging/action/carry", way, folder}, {"GITHUB_WORKSPACE=" + path(runner)}).status;
  };
  age("cache");
  EXPECT_EQ(carry("out", "one", path("cache")), 0);
  ASSERT_TRUE(rename_file("one", "other runner"));
  make_folders("temporary");
  EXPECT_EQ(carry("in", "other runner", path("temporary/cache")), 0);
  EXPECT_THAT(list_folder("other runner"), IsEmpty());
  EXPECT_EQ(stored_files(CacheFolder("temporary/cache"), Part::entries).at(0).used_at,
            stored_files(cache(), Part::entries).at(0).used_at);
}

}  // namespace
}  // namespace clkiln
