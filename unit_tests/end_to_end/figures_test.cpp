// What a run says of itself is true, also when its cache has come from elsewhere.
#include <nlohmann/json.hpp>
#include <thread>

#include "tools/lib/upkeep/all_uses.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/remotes.h"

namespace clkiln {
namespace {

class Figures : public Remotes {
 protected:
  TestDriver driver() const override { return rusticl(); }
  nlohmann::json figures_of(const Strings& arguments, const Strings& variables = {}) {
    last_ =
        clkiln(joined({"run", "--summary", "--fail-on-miss", "--stats-file", "figures", "--"}, arguments), variables);
    return nlohmann::json::parse(read_file("figures"));
  }
  std::string reason_for_miss(const Script& script, const Strings& variables = {}) {
    layered(script, variables);
    return nlohmann::json::parse(clkiln({"explain", "--json", "--outcome", "miss", "-n", "1"}).output)
        .at(0)
        .at("reason");
  }

  Ran last_;
};

TEST_F(Figures, WhatAnyProcessOfARunHasCompiledIsNoHitAndSavesNothing) {
  const Strings twice = joined({"sh", "-c", R"("$0" "$@"; "$0" "$@")"}, application(seven_));
  const auto first = figures_of(twice);
  EXPECT_THAT((std::vector<int>{first["hits"], first["misses"], first["used_ahead"]}), ElementsAre(0, 1, 1));
  EXPECT_LE(first["saved_ms"], 0);
  EXPECT_THAT(last_.errors, HasSubstr("the cache lacked 2 builds"));
  EXPECT_EQ(figures_of(twice)["hits"], 2);
  EXPECT_EQ(last_.status, 0);
}

TEST_F(Figures, OnPoclAProgramThatIsBuiltFourTimesIsCompiledOnceAndItsLaunchCodeCounts) {
  const Ran ran = layered(Script(4, seven_[0]), pocl().variables);
  EXPECT_EQ(ran.compiles, 1U);
  EXPECT_EQ(counters().reused, 3);
  const Duration for_launches = all_uses(cache()).at(0).use.time_of_pieces();
  EXPECT_GT(for_launches, 0s);
  EXPECT_GE(read_journal(cache()).recent.back().recorded_duration, latest_entry().build_time + for_launches);
}

TEST_F(Figures, TheTimeForWhichACompileIsHeldUpIsNoPartOfItsBuildTime) {
  const std::string holding_up = R"sh("$0" "$@" & until [ -n "$(ls cache/failures 2>/dev/null)" ]; do :; done
                                      kill -STOP $!; sleep 1; kill -CONT $!; wait)sh";
  layered(joined({"sh", "-c", holding_up}, application(seven_)), pocl().variables);
  const Entry entry = latest_entry();
  EXPECT_GT(entry.build_time, 0s);
  EXPECT_LT(entry.build_time, read_journal(cache()).recent.at(0).duration - 900ms);
}

TEST_F(Figures, AMissIsExplainedAgainstABundleARemoteAndACacheThatIsOnlyRead) {
  const std::string remote = "file://" + path("shared");
  write("inc/v.h", "#define V 1");
  layered(Script{{"result", includes_v, "-I inc -DA=1"}}, writer(remote));
  const CacheKey key = stored_files(CacheFolder(path("writer")), Part::entries).at(0).key;
  clkiln({"export", "whole"}, writer(remote));
  clkiln({"export", "--binaries-only", "binaries"}, writer(remote));
  EXPECT_EQ(execute({"grep", "-r", "v\\.h", "shared"}).status, 1);
  write("inc/v.h", "#define V 2");
  for (const std::string origin : {"whole", "binaries", "remote", "readonly"}) {
    const auto reason_on_fresh_machine = [&](const Strings& build) {
      const Strings with_remote = reader(remote);
      if (exists(origin)) clkiln({"import", origin});
      if (origin == "readonly") return reason_for_miss({build}, {"CLKILN_READONLY_DIRS=" + path("writer")});
      return reason_for_miss({build}, origin == "remote" ? with_remote : Strings());
    };
    EXPECT_EQ(reason_on_fresh_machine({"result", includes_v, "-I inc -DA=2"}),
              "option -DA=2 was -DA=1; inc/v.h changed")
        << origin;
    const std::string reason = reason_on_fresh_machine({"result", includes_v + "enum { edited };", "-I inc -DA=1"});
    const bool has_old_source = origin == "whole" || origin == "readonly";
    EXPECT_THAT(reason, StartsWith("the source changed")) << origin;
    EXPECT_EQ(contains(reason, "clkiln diff " + key.substr(0, 16)), has_old_source) << origin;
  }
}

TEST_F(Figures, TurningDebugOnIsNoChangeOfTheSource) {
  layered(seven_);
  EXPECT_THAT(reason_for_miss(seven_, {"CLKILN_DEBUG=on"}), StartsWith("debug was turned on"));
}

TEST_F(Figures, WhatKeepsAnEntryFromBeingStoredOrUploadedIsAnErrorWithItsCause) {
  EXPECT_EQ(figures_of(application(seven_), {"CLKILN_CACHE_DIR=/dev/null/cache"})["errors"], 1);
  EXPECT_THAT(last_.errors, HasSubstr("1 error: not stored: /dev/null/cache"));
  write("blocked", "");
  const auto figures = figures_of(application(seven_), writer("file://" + path("blocked")));
  EXPECT_GE(figures["errors"], 1);
  EXPECT_THAT(figures["error_causes"].dump(), HasSubstr("uploading failed"));
}

TEST_F(Figures, StatsShowsTheRoomThatTheLimitBounds) {
  layered(seven_);
  uint64_t room = 0;
  for (const std::string& size :
       split(execute({"find", "cache", "!", "-path", "*/locks/*", "-printf", "%s "}).output, " "))
    room += room_for(std::stoull(size));
  EXPECT_EQ(nlohmann::json::parse(clkiln({"stats", "--json"}).output)["bytes"], room);
}

}  // namespace
}  // namespace clkiln
