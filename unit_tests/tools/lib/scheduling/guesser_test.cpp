#include "tools/lib/scheduling/guesser.h"

#include <gmock/gmock.h>

namespace clkiln {
namespace {

class Guessing : public testing::Test {
 protected:
  /// Each letter is a program.
  void add_plan(std::string_view letters, const std::string& options = "") {
    for (Plan& plan = plans_.emplace_back(); const char letter : letters) {
      plan.steps.push_back({.identity = {letter}, .recipe = {.sources = {"source"}, .options = options}});
    }
  }
  void take(std::string_view letters, TrailRecord::What what = TrailRecord::What::miss,
            const std::string& options = "") {
    for (const char letter : letters) {
      TrailRecord record{.what = what, .identity = {letter}};
      record.asked.options = options;
      record.width = cores_;
      guesser_.see(record);
    }
  }
  std::string guesses() {
    std::string letters;
    while (const std::optional<PlanStep> step = guesser_.next()) letters += step->identity;
    return letters;
  }

  uint32_t cores_ = 2;
  std::vector<Plan> plans_;
  Guesser guesser_{[this](const std::string&) { return plans_; }};
};

TEST_F(Guessing, StartsAfterTheMissAndLeavesOutWhatTheRunHasHad) {
  add_plan("abcde");
  take("b", TrailRecord::What::hit);
  EXPECT_EQ(guesses(), "");
  take("c");
  EXPECT_EQ(guesses(), "dae");
}

TEST(GuessingAfterEdits, EachEditGoesToTheProgramOfItsNameThatTheRunHasNotBuilt) {
  const auto step = [](const std::string& identity, const std::string& options) {
    return PlanStep{.identity = identity,
                    .recipe = {.sources = {"kernel void k() {} //" + identity}, .options = options}};
  };
  const Plan plan{.steps = {step("a", "-DA"), step("b", "-D1"), step("c", "-D1"), step("b", "-D2"), step("c", "-D2")}};
  Guesser guesser([&](const std::string& identity) { return std::vector(identity == "k" ? 1 : 0, plan); });
  TrailRecord hit{.what = TrailRecord::What::hit, .identity = "a"};
  hit.asked.options = "-DA";
  guesser.see(hit);
  for (const std::string identity : {"B", "C"}) {
    TrailRecord miss{.what = TrailRecord::What::miss, .identity = identity, .name = "k", .width = 2};
    miss.lasting_identity = "k";
    miss.asked = step(identity, "-D1").recipe;
    guesser.see(miss);
  }
  Strings guesses;
  while (const std::optional<PlanStep> guess = guesser.next())
    guesses.push_back(guess->recipe.text() + guess->recipe.options);
  EXPECT_THAT(guesses, testing::UnorderedElementsAre(testing::EndsWith("//B-D2"), testing::EndsWith("//C-D2")));
}

TEST_F(Guessing, WithManyCoresAStepThatWouldEndLastComesFirst) {
  cores_ = 5;
  add_plan("abcdefghij");
  for (PlanStep& step : plans_[0].steps) step.build_time = 1s;
  plans_[0].steps[7].build_time = 5s;
  plans_[0].steps[8].build_time = 1100ms;
  take("a");
  EXPECT_THAT(guesses(), StartsWith("hbcd"));
}

TEST_F(Guessing, RunsFurtherAheadAsTheApplicationFollows) {
  add_plan("abcdefghijklmnop");
  take("a");
  EXPECT_EQ(guesses(), "bcde");
  take("b", TrailRecord::What::hit);
  EXPECT_EQ(guesses(), "fghij");
}

TEST_F(Guessing, StopsWhenTheApplicationLeavesThePlan) {
  add_plan("abcd");
  take("ax");
  EXPECT_TRUE(guesser_.is_refuted());
  EXPECT_EQ(guesses(), "");
}

TEST_F(Guessing, GivesUpAfterThreePlansInVain) {
  for (const char* letters : {"aw", "bx", "cy", "dz"}) add_plan(letters);
  take("abc");
  EXPECT_EQ(guesses(), "y");
  take("d");
  EXPECT_EQ(guesses(), "");
}

TEST_F(Guessing, PrefersThePlanWhoseOptionsAreNearest) {
  add_plan("ab", "-DX -DY");
  add_plan("ac", "-DZ");
  take("a", TrailRecord::What::miss, "-DZ");
  EXPECT_EQ(guesses(), "c");
}

TEST_F(Guessing, LeavesAnInputToItsLinkAndALinkOfTheMissToTheApplication) {
  add_plan("aLbM");
  std::vector<PlanStep>& steps = plans_[0].steps;
  for (const size_t input : {0, 2}) {
    steps[input].recipe.digest = steps[input].identity;
    steps[input + 1].recipe.inputs = {steps[input].recipe};
  }
  take("a");
  EXPECT_EQ(guesses(), "M");
}

TEST_F(Guessing, TakesTheApplicationsOwnCoreOnlyForALongPlan) {
  add_plan("abc");
  add_plan("mnopqrstuvw");
  take("a");
  EXPECT_EQ(guesser_.width(), 1U);
  take("m");
  EXPECT_EQ(guesser_.width(), 2U);
}

}  // namespace
}  // namespace clkiln
