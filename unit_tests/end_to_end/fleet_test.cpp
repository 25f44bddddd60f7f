// Many processes on one cache, bundles, and warming.
#include <thread>

#include "runtime/cache/store/claim.h"
#include "runtime/cache/store/store.h"
#include "runtime/support/envelope.h"
#include "tools/lib/transfer/bundle.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/machine.h"
#include "unit_tests/support/starved_holder.h"

namespace clkiln {
namespace {

using SingleFlight = OnIntelGpu;
using Fleet = Machine;
constexpr int team = 54320;
const Script builds_seven{{"result", writes_7, ""}};

TEST_F(SingleFlight, SixteenProcessesCompileOnce) {
  Strings command{"sh", "-c", "for i in $(seq 16); do \"$0\" \"$@\" & done; wait"};
  std::ranges::copy(application(builds_seven), std::back_inserter(command));
  EXPECT_EQ(layered(command).compiles, 1U);
  EXPECT_EQ(counters().hits + counters().reused, 15);
}

TEST_F(Fleet, OnPoclProcessesThatStartTogetherCompileOnceToo) {
  const Ran ran =
      layered(joined({"sh", "-c", R"(for i in 1 2 3 4; do "$0" "$@" & done; wait)"}, application(builds_seven)));
  EXPECT_EQ(ran.output, "result 7\nresult 7\nresult 7\nresult 7\n");
  EXPECT_EQ(ran.compiles, 1U);
}

TEST_F(SingleFlight, AHolderThatHangsOrIsGoneIsGivenUp) {
  layered(builds_seven);
  const std::string key = stored_files(cache(), Part::entries).at(0).key;
  clkiln({"clear"});
  write(cache().path(Part::claims, key), "another host\n1@1\n...");
  expect_result(layered(builds_seven), 7);
  clkiln({"clear"});
  const Claim idle(cache(), key, 1s);
  expect_result(layered(builds_seven), 7);
  EXPECT_EQ(counters().misses, 3);
  EXPECT_THAT(clkiln({"explain", "-n", "1"}).output, HasSubstr("waited for another process"));
}

TEST_F(SingleFlight, ABusyProcessDoesNotHideAHungCompileAndNoHolderIsWaitedForBeyondTheTimeout) {
  layered(builds_seven);
  const std::string key = stored_files(cache(), Part::entries).at(0).key;
  const std::jthread busy([](const std::stop_token& stop) {
    while (!stop.stop_requested()) continue;
  });
  for (const auto& [compiler, timeout] :
       {std::pair{Claim::Compiler::this_thread, "1h"}, {Claim::Compiler::this_process, "2s"}}) {
    clkiln({"clear"});
    Claim hung(cache(), key, 1s);
    hung.watch(compiler);
    expect_result(layered(builds_seven, {std::string("CLKILN_CLAIM_TIMEOUT=") + timeout}), 7);
    EXPECT_THAT(clkiln({"explain", "-n", "1"}).output, HasSubstr("waited for another process"));
  }
}

TEST_F(SingleFlight, AStarvedHolderIsGivenUpAndTheWaitIsNoCompileTime) {
  layered(builds_seven);
  const std::string key = stored_files(cache(), Part::entries).at(0).key;
  clkiln({"clear"});
  const StarvedHolder worker(cache(), key);
  expect_result(layered(builds_seven, {"CLKILN_CLAIM_TIMEOUT=1h"}), 7);
  std::vector<Event> events = read_journal(cache()).recent;
  std::erase_if(events, [](const Event& one) { return one.outcome == Outcome::background; });
  const Event event = events.at(0);
  Counters counted;
  counted.add(event);
  EXPECT_GT(counted.waited_time, 0s);
  EXPECT_EQ(counted.compile_time + counted.waited_time, event.duration);
  EXPECT_LE(counted.saved_time, -counted.waited_time);
}

TEST_F(SingleFlight, HoldsWhereTheAbsenceOfFilesIsCachedAndHandlesGoStale) {
  const std::string nfs = "LD_PRELOAD=" BUILD_FOLDER "/lib/libnfs_client.so";
  const Strings four =
      joined({"sh", "-c", "for i in 1 2 3 4; do \"$0\" \"$@\" & done; wait"}, application(builds_seven));
  EXPECT_EQ(layered(four, {nfs}).compiles, 1U);
  EXPECT_EQ(counters().hits + counters().reused, 3);
  expect_result(layered(builds_seven, {nfs, "NFS_STALE_OPENS=1"}), 7);
  EXPECT_EQ(counters().hits + counters().reused, 4);
  expect_result(layered(builds_seven, {nfs, "NFS_STALE_OPENS=1000"}), 7);
  EXPECT_EQ(counters().misses, 2);
  EXPECT_EQ(counters().errors, 0);
}

TEST_F(Fleet, TheUsersOfAGroupShareACacheWhateverTheirUmask) {
  NEEDS(geteuid() == 0, "root, who can become other users");
  for (const char* folder : {"bin", "lib", "libexec"}) make_folders(path("tree/") + folder);
  for (const std::string file : {"bin/clkiln", "bin/scripted_application", "lib/libclkiln.so", "libexec/clkiln-worker"})
    ASSERT_EQ(execute({"install", BUILD_FOLDER "/" + file, "tree/" + file}).status, 0);
  make_folders("cache");
  ASSERT_EQ(chown("cache", 54321, team) + chmod("cache", 02770) + chmod(".", 0755), 0);
  const auto as = [&](int user, const Strings& arguments, int of_group = team) {
    const std::string home = path(fmt::format("user-{}-{}", user, temporary_name()));
    EXPECT_EQ(mkdir(home.c_str(), 0700) + chown(home.c_str(), user, user), 0);
    return execute(joined({"setpriv", fmt::format("--reuid={}", user), fmt::format("--regid={}", user),
                           fmt::format("--groups={}", of_group), "sh", "-c", "umask 077; exec \"$@\"", "sh",
                           path("tree/bin/clkiln")},
                          arguments),
                   {"HOME=" + home, "TMPDIR=" + home});
  };
  const auto build = [&](int user, int value, int of_group = team) {
    Strings words = application({{"result", writes_v, fmt::format("-DV={}", value)}});
    words[0] = path("tree/bin/scripted_application");
    const Ran ran = as(user, joined({"run", "--"}, words), of_group);
    expect_result(ran, value);
    return ran.errors;
  };
  for (const auto& [user, value] : {std::pair{54321, 1}, {54322, 1}, {54322, 2}, {54321, 2}})
    EXPECT_EQ(build(user, value), "");
  EXPECT_THAT(as(54322, {"stats", "--json"}).output, AllOf(HasSubstr("\"hits\": 2,"), HasSubstr("\"misses\": 2,"),
                                                           HasSubstr("\"errors\": 0,"), HasSubstr("\"entries\": 2,")));
  EXPECT_THAT(build(54323, 1, 54323), HasSubstr("belongs to another user"));

  variables_.emplace_back("OCL_ICD_VENDORS=none");
  EXPECT_EQ(as(54322, {"doctor"}).status, 0);
  EXPECT_THAT(as(54322, {"clear"}).output, StartsWith("2 entries removed"));
  ASSERT_EQ(chmod("cache/entries", 02750), 0);
  for (const int user : {54321, 54322})
    EXPECT_THAT(as(user, {"doctor"}).output, testing::ContainsRegex("FAIL +cache +[^\n]*/entries cannot be"));
}

TEST_F(Fleet, ABundleMakesASharedCacheAndADamagedOneChangesNothing) {
  layered(builds_seven);
  EXPECT_THAT(clkiln({"export", "none", "--application", "ffm*"}).errors, HasSubstr("nothing in"));
  EXPECT_EQ(clkiln({"export", "none", "--max-age", "1ms"}).status, 1);
  EXPECT_FALSE(exists("none"));
  EXPECT_THAT(clkiln({"export", "my bundle", "--max-age", "1d"}).output, StartsWith("1 entries and 1 recipes"));
  const Strings site{"CLKILN_CACHE_DIR=" + path("site")};
  const std::string bundle = read_file("my bundle");
  write("cut", bundle.substr(0, bundle.size() - 20));
  write("clkiln-bundle", "5\n");
  execute({"tar", "cf", "newer", "clkiln-bundle"});
  replace_file_by("foreign", [](const File& file) {
    write_bundle(file.descriptor(), [](const MemberSink& sink) { sink({Part::tmp, std::string(64, 'a'), "y"}); });
  });
  for (const auto& [file, cause] : {std::pair{"cut", "cut: "},
                                    {"newer", "needs a newer clkiln"},
                                    {"foreign", "aa: it is nothing that a bundle may hold"}}) {
    EXPECT_THAT(clkiln({"import", file}, site).errors, HasSubstr(cause));
    EXPECT_FALSE(exists("site"));
  }
  EXPECT_EQ(clkiln({"import", "--shared", "my bundle"}, site).status, 0);
  EXPECT_EQ(execute({"find", "site", "site/entries", "!", "-perm", "-o=r"}).output, "");
  EXPECT_EQ(
      layered(builds_seven, {"CLKILN_CACHE_DIR=" + path("user"), "CLKILN_READONLY_DIRS=" + path("site")}).compiles, 0U);
}

TEST_F(Fleet, WarmPreparesAnotherDriverAndListsWhatItSkips) {
  write("inc/v.h", "#define V 4");
  write("gone/v.h", "#define V 5");
  const Script kept{{"result", includes_v, "-I inc"},
                    {"source", "a", writes_7},
                    {"compile", "a", ""},
                    {"link", "p", "", "a"},
                    {"run", "p"}};
  layered(kept, rusticl().variables);
  layered(Script{{"result", includes_v, "-I gone"}}, rusticl().variables);
  remove_tree("gone");
  EXPECT_THAT(clkiln({"warm", "-j", "2", "--if-changed"}).output,
              AllOf(HasSubstr("header gone/v.h is gone"), HasSubstr("3 built or up to date, 1 skipped, 0 failed")));
  const Ran ran = layered(kept);
  expect_result(ran, 4);
  EXPECT_EQ(ran.compiles, 0U);
  EXPECT_EQ(clkiln({"warm", "--if-changed"}).output, "");
}

TEST_F(Fleet, ARecipeCannotLoadAPlugIn) {
  replace_file_by("bundle", [](const File& file) {
    write_bundle(file.descriptor(), [](const MemberSink& sink) {
      for (const char* options : {"-Xclang -load -Xclang x.so", "-DA=\"1 -fplugin=x.so\"", "-o out"}) {
        sink({Part::recipes, KeyInputs().digest(), seal(StoredRecipe{{.sources = {writes_7}, .options = options}})});
      }
    });
  });
  EXPECT_THAT(clkiln({"warm", "bundle"}).output, HasSubstr("0 built or up to date, 3 skipped"));
}

}  // namespace
}  // namespace clkiln
