// Plans, and the entries that are built from them before an application asks.
#include "runtime/cache/store/plan.h"
#include "runtime/cache/store/store.h"
#include "runtime/drivers/binaries.h"
#include "runtime/support/envelope.h"
#include "runtime/support/os/resources.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/machine.h"

namespace clkiln {
namespace {

template <typename Base>
class WithPlans : public Base {
 protected:
  void SetUp() override {
    Base::SetUp();
    NEEDS(guesses_that_fit(available_resources()) > 0, "two cores");
    this->write("v.h", "#define V 1");
  }
  /// Each number gives another program.
  static Strings program(int number, const std::string& options = "-I .") {
    return {"result", fmt::format("enum {{ program_{} }};\n{}", number, includes_v), options};
  }
  void make_plan() { this->layered(Script{program(1), program(2), program(3)}); }
  void edit_plan(const std::function<void(Plan&)>& change) {
    const CacheKey name = stored_files(this->cache(), Part::plans).at(0).key;
    auto plan = unseal<Plan>(read_file(this->cache().path(Part::plans, name)));
    change(plan);
    write_plan(this->cache(), name, plan);
  }
};

/// A worker stores its entry first, and is stopped when its application ends.
Strings until_guesses_are_counted(int count) {
  return {
      "shell",
      fmt::format("for i in $(seq 900); do {} stats | grep -q '^built ahead *{}:' && exit; sleep 0.05; done; exit 1",
                  shell_quoted(clkiln_path), count)};
}

using Ahead = WithPlans<OnEachDriver>;
ON_EACH_DRIVER(Ahead);
using AheadOnPocl = WithPlans<Machine>;
class Plans : public WithPlans<Machine> {
  TestDriver driver() const override { return rusticl(); }
};

TEST_P(Ahead, AfterAnEditToASharedHeaderTheApplicationCompilesOneProgramAndGetsTheNewCode) {
  make_plan();
  write("v.h", "#define V 2");
  const Ran ran = layered(Script{program(1), until_guesses_are_counted(2), program(2), program(3)});
  EXPECT_EQ(ran.output, bare(application({program(1), {"shell", "true"}, program(2), program(3)})).output);
  EXPECT_LE(ran.compiles, 1U);
  EXPECT_THAT(clkiln({"stats", "--json"}).output,
              AllOf(HasSubstr("\"built_ahead\": 2"), HasSubstr("\"used_ahead\": 2")));
  EXPECT_THAT(clkiln({"explain"}).output,
              AllOf(HasSubstr("it was built ahead"), HasSubstr("2 built ahead, 2 used, 0 wasted")));
  EXPECT_EQ(counters().errors, 0);
}

TEST_F(Plans, OtherOptionsAreAppliedToTheRestAndTheReportShowsWhatWasWasted) {
  make_plan();
  const Ran ran = layered(Script{program(1, "-I . -DNEW"), until_entries(6), program(3, "-I . -DNEW")});
  EXPECT_EQ(ran.output, "result 1\nshell 0\nresult 1\n");
  EXPECT_EQ(ran.compiles, 1U);
  EXPECT_THAT(clkiln({"stats"}).output, HasSubstr("2: 1 used, 1 wasted"));
  clkiln({"report", "-o", "page.html"});
  EXPECT_THAT(read_file("page.html"), AllOf(HasSubstr("class=\"wasted\" style="), HasSubstr("class=\"used\" style=")));
}

TEST_F(Plans, AnEditToTheSourceIsCarriedToItsOtherSteps) {
  const auto variant = [](const char* code, int value) {
    return Strings{"result", fmt::format("kernel void k(global int* out) {{ *out = {}; }}", code),
                   fmt::format("-DV={}", value)};
  };
  layered(Script{variant("V", 1), variant("V", 2), variant("V", 3)});
  const Ran ran = layered(Script{variant("10 * V", 1), until_entries(6), variant("10 * V", 2), variant("10 * V", 3)});
  EXPECT_EQ(ran.output, "result 10\nshell 0\nresult 20\nresult 30\n");
  EXPECT_EQ(ran.compiles, 1U);
}

TEST_F(Plans, ABundleWithoutBinariesBuildsAheadOnAnotherDriver) {
  make_plan();
  EXPECT_THAT(clkiln({"export", "--recipes-only", "plan"}).output,
              StartsWith("0 entries and 3 recipes exported\n1 plans"));
  remove_tree("cache");
  EXPECT_EQ(clkiln({"import", "plan"}).status, 0);
  const Ran ran = layered(Script{program(1), until_entries(3), program(2), program(3)}, pocl().variables);
  EXPECT_EQ(ran.output, "result 1\nshell 0\nresult 1\nresult 1\n");
  EXPECT_EQ(ran.compiles, 1U);
}

TEST_F(Plans, AGuessThatDoesNotCompileIsSilentAndTheNextIsStillMade) {
  make_plan();
  edit_plan([](Plan& plan) { plan.steps.at(1).recipe.sources = {"no OpenCL at all"}; });
  write("v.h", "#define V 2");
  const Ran ran = layered(Script{program(1), until_entries(5), program(2), program(3)});
  EXPECT_EQ(ran.output + ran.errors, "result 2\nshell 0\nresult 2\nresult 2\n");
  EXPECT_EQ(ran.compiles, 2U);
  EXPECT_EQ(counters().errors, 0);
}

TEST_F(Plans, AGuessWhoseHeaderIsBeingRewrittenIsSilent) {
  make_plan();
  write("v.h", "#define V 2");
  const Strings rewrites{"shell", "for i in $(seq 300); do touch v.h; sleep 0.005; done"};
  EXPECT_EQ(layered(Script{program(1), rewrites, program(2)}).output, "result 2\nshell 0\nresult 2\n");
  EXPECT_EQ(counters().errors, 0) << clkiln({"explain"}).output;
}

TEST_F(Plans, APlanThatLiesAboutAProgramGivesNoWrongKernel) {
  make_plan();
  edit_plan([](Plan& plan) { plan.steps.at(1).recipe.sources = {writes_7}; });
  write("v.h", "#define V 2");
  EXPECT_EQ(layered(Script{program(1), until_entries(6), program(2)}).output, "result 2\nshell 0\nresult 2\n");
}

TEST_F(Plans, ADamagedPlanIsIgnored) {
  make_plan();
  const std::string path = cache().path(Part::plans, stored_files(cache(), Part::plans).at(0).key);
  write(path, read_file(path).substr(0, 100));
  write("v.h", "#define V 2");
  const Ran ran = layered(Script{program(1), program(2), program(3)});
  EXPECT_EQ(ran.output + ran.errors, "result 2\nresult 2\nresult 2\n");
  EXPECT_EQ(ran.compiles, 3U);
  EXPECT_EQ(counters().errors, 0);
}

TEST_F(Plans, APlanCanOnlyMakeUsCompile) {
  make_plan();
  edit_plan([&](Plan& plan) {
    for (const char* options :
         {"-I . -MD -MF written", "-I . -Xclang -load -Xclang plugin.so", "-I . \"-DA -o written\""})
      plan.steps.insert(plan.steps.begin() + 1, plan.steps.back())->recipe.options = options;
    plan.steps.erase(plan.steps.end() - 1);
  });
  write("v.h", "#define V 2");
  EXPECT_EQ(layered(Script{program(1), until_guesses_are_counted(1)}).output, "result 2\nshell 0\n");
  EXPECT_EQ(counters().built_ahead, 1);
  EXPECT_FALSE(exists("written"));
}

TEST_F(Plans, NothingIsBuiltAheadWhenItIsOffOrOnOneCore) {
  make_plan();
  const Strings pausing = application({program(1), {"shell", "sleep 1"}, program(2), program(3)});
  write("v.h", "#define V 2");
  EXPECT_EQ(layered(pausing, {"CLKILN_BUILD_AHEAD=off"}).compiles, 3U);
  EXPECT_EQ(stored_files(cache(), Part::plans).size(), 1U);
  write("v.h", "#define V 3");
  EXPECT_EQ(layered(joined({"taskset", "-c", std::to_string(sched_getcpu())}, pausing)).compiles, 3U);
  EXPECT_EQ(counters().built_ahead, 0);
}

TEST_F(AheadOnPocl, AGuessHoldsTheCodeOfTheLaunchesToCome) {
  make_plan();
  remove_tree(cache().path(Part::entries));
  remove_tree(cache().path(Part::pieces));
  layered(Script{program(1), until_guesses_are_counted(2)});
  std::map<CacheKey, Strings> launches;
  for (const StoredFile& file : stored_files(cache(), Part::pieces)) {
    const Piece piece = read_piece(cache(), file.key).value_or(Piece());
    launches[piece.family].push_back(launch_of_piece(piece.name));
  }
  for (const StoredFile& file : stored_files(cache(), Part::entries))
    EXPECT_THAT(launches[read_entry(cache(), file.key).value_or(Entry()).family_of("/k/")],
                ElementsAre(StartsWith("k/")));
  EXPECT_EQ(counters().built_ahead, 2);
}

TEST_F(AheadOnPocl, OfTwoThreadsThatMissAtOnceOneGetsAWorkerWhichEndsOnceItIsIdle) {
  const Strings until_it_has_gone{
      "shell",
      fmt::format("for i in $(seq 300); do [ -z \"$({})\" ] && exit; sleep 0.1; done; exit 1", lists_side_workers())};
  const Ran ran = layered(Script{{"threads", writes_v, "-DV=1", "-DV=2"}, until_it_has_gone});
  EXPECT_EQ(ran.output, "result 1\nresult 2\nshell 0\n");
  EXPECT_EQ(ran.compiles, 1U);
  EXPECT_EQ(counters().misses, 2);
}

TEST_F(AheadOnPocl, AnEntryLacksGenericCodeUntilAnApplicationAsksForItsBinary) {
  const Script build{
      {"source", "p", writes_7 + "kernel void other(global int* out) { out[get_global_id(0)] = get_local_id(0); }"},
      {"build", "p", ""},
      {"run", "p"}};
  layered(build);
  EXPECT_TRUE(is_lean(latest_entry().binary));
  EXPECT_THAT(launches_on_record(), ElementsAre(StartsWith("k/")));
  layered(Script{build[0], build[1], {"save", "p", "p.bin"}});
  EXPECT_FALSE(is_lean(read_file("p.bin")));
  EXPECT_FALSE(is_lean(latest_entry().binary));
  EXPECT_THAT(bare(application({{"load", "p", "p.bin"}, build[1], build[2]})).output, HasSubstr("result 7"));
  EXPECT_EQ(counters().errors, 0);
}

TEST_F(AheadOnPocl, ALeanHitGivesAWholeBinaryOfItsOwnCodeThoughTheHeaderHasChanged) {
  const Script build{{"write", "v.h", "#define V 1"},
                     {"source", "p", "#include \"v.h\"\nkernel void k(global int* out) { out[get_global_id(0)] = V; }"},
                     {"build", "p", ""}};
  layered(build);
  Script asking = build;
  asking.insert(asking.end(), {{"write", "v.h", "#define V 2"}, {"run-binaries", "p"}, {"run", "p", "4", "2"}});
  const std::string expected = bare(application(asking)).output;
  ASSERT_THAT(expected, HasSubstr("a binary\nresult 1\n"));
  for (const char* own_cache : {"POCL_KERNEL_CACHE=0", "POCL_KERNEL_CACHE=1"}) {
    const Ran ran = layered(asking, {own_cache, "CLKILN_MODE=readonly"});
    EXPECT_EQ(ran.output, expected) << own_cache << ran.errors;
    EXPECT_EQ(ran.compiles, 0U);
  }
  EXPECT_EQ(counters().errors, 0);
}

TEST_F(AheadOnPocl, TwoThreadsGetWholeBinariesInTheirFirstRun) {
  const std::string source = "kernel void k(global int* out) { out[get_global_id(0)] = V; }";
  expect_same(Hits::some, {{"source", "a", "#define V 1\n" + source},
                           {"source", "b", "#define V 2\n" + source},
                           {"build-at-once", "", "a", "b"},
                           {"run-binaries", "a"},
                           {"run-binaries", "b"}});
}

}  // namespace
}  // namespace clkiln
