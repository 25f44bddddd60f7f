// Numbers and times: what counts as a difference.
#include <random>

#include "runtime/support/byte_reader.h"
#include "tools/lib/replay/arrays.h"
#include "tools/lib/replay/profiles.h"
#include "tools/lib/replay/sweep.h"
#include "tools/lib/replay/tuned_macros.h"
#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

TEST(ArrayDifferences, ErrorsCountAcrossZeroAndNansAreEqual) {
  const float tiny = std::numeric_limits<float>::denorm_min();
  const TypedArray expected{
      ElementType::named("float").value().scalar, {2, 2}, bytes_of(std::array{0.0F, NAN, tiny, 1.0F})};
  const ArrayDifference near = difference_of(expected, bytes_of(std::array{-0.0F, -NAN, -tiny, 1.0F}), {.ulp = 2});
  EXPECT_EQ(near.differing, 0U);
  EXPECT_EQ(near.largest_ulp, 2);
  const std::string far = bytes_of(std::array{0.0F, NAN, tiny, INFINITY});
  EXPECT_EQ(difference_of(expected, far, {1e9, 1e9, 1e9}).first_place, "[1, 1]");
  EXPECT_EQ(difference_of(expected, far, {}, true).differing, 0U);
  const TypedArray pixels{.shape = {2}, .bytes = "ab"};
  EXPECT_EQ(difference_of(pixels, "bd", {.absolute = 1}).first, 1U);
  const TypedArray halves{ElementType::named("half").value().scalar, {1}, bytes_of(uint16_t{0x3c00})};
  EXPECT_EQ(difference_of(halves, bytes_of(uint16_t{0xc100}), {}).found, "-2.5");
}

TEST(TimeChanges, NoiseIsNoClearDifferenceAndAFifthMoreIs) {
  std::mt19937 random(1);
  std::lognormal_distribution<double> noise(14, 0.1);
  const auto rounds = [&](double factor) {
    RoundTimes times(41);
    std::ranges::generate(times, [&] { return static_cast<uint64_t>(factor * noise(random)); });
    return times;
  };
  int false_alarms = 0;
  int found = 0;
  for (int i = 0; i < 200; ++i) {
    false_alarms += change_between(rounds(1), rounds(1)).is_clear ? 1 : 0;
    found += change_between(rounds(1), rounds(1.2)).is_clear ? 1 : 0;
  }
  EXPECT_LE(false_alarms, 2);
  EXPECT_GE(found, 195);
}

TEST(ProfileChanges, OnlyWhatIsBeyondTheNoiseOfEarlierRunsIsMarked) {
  const auto is_marked = [](const std::vector<uint64_t>& earlier, const std::string& key, uint64_t time) {
    Profile before;
    const auto run = [&](const std::string& build, uint64_t microseconds) {
      Profile profile{.kernels = {{.kernel = "k", .key = build, .timed = 50, .longest = 1000 * microseconds}}};
      profile.kernels[0].counts.add(1000 * microseconds);
      compare_profiles(profile, before);
      before = profile;
    };
    for (const uint64_t one : earlier) run("old", one);
    run(key, time);
    return before.kernels[0].has_changed;
  };
  EXPECT_FALSE(is_marked({1000}, "old", 770));
  EXPECT_FALSE(is_marked({1000}, "new", 780));
  EXPECT_TRUE(is_marked({1000}, "new", 500));
  EXPECT_TRUE(is_marked({1000, 1010, 1000}, "new", 850));
  EXPECT_FALSE(is_marked({1000, 1400, 1000}, "new", 700));
}

TEST(Sweeps, AGridHasEachCombinationAndAWorkGroupMayFollowAMacro) {
  const std::vector<Trial> trials =
      trials_of_grid({.options = "-w"}, "Wx2", {"W=8,16..17", "options=,-cl-mad-enable"}, 3);
  ASSERT_EQ(trials.size(), 6U);
  EXPECT_EQ(trials[3].variant.options, "-w -DW=16 -cl-mad-enable");
  EXPECT_EQ(trials[3].variant.local, (Sizes{16, 2, 1}));
  for (const char* wrong : {"W", "=1", "local=0", "local=1x1x1x1", "W=1..99999", "W=\""})
    EXPECT_NE(error_of([&] { trials_of_grid({}, "", {wrong}, 3); }), "") << wrong;
  EXPECT_EQ(error_of([] { trials_of_grid({}, "", {"W=1", "W=2"}, 3); }), "--sweep: W is given twice");
}

TEST(Sweeps, AMacroLosesItsDefinitionsInTheSourceAndNothingElse) {
  EXPECT_EQ(without_definitions_of("W", "#define W 4\r\n # undef\tW\n#define WW W\n#define W(x) x\nint define W;"),
            "#define clkiln_replaced_W 4\r\n # undef\tclkiln_replaced_W\n#define WW W\n#define W(x) x\nint define W;");
}

using TunedMacros = InFolder;

TEST_F(TunedMacros, OneThatNoFileNamesOrThatAHeaderInsistsOnIsDoubted) {
  write("k.cl", "#define OWN 1\nint a = OWN + ASKED + FIXED + TYPOS;");
  write("files/h.h", "#ifndef ASKED\n#define ASKED 1\n#endif\n#define FIXED 2\n");
  const Capture capture{.folder = real_path(path("")), .program = {.source = "k.cl"}};
  EXPECT_THAT(doubts_about_macros(capture, "", "-DOWN=2 -DASKED=2 -DFIXED=3 -w -D TYPO"),
              ElementsAre(HasSubstr("files/h.h defines FIXED itself"), HasSubstr("names the macro TYPO")));
}

TEST(KernelProfiles, TheMedianIsNeverAboveTheLongest) {
  for (uint64_t time = 1000; time < 1100; ++time) {
    KernelTimes times{.timed = 2, .nanoseconds = 2 * time, .longest = time};
    times.counts.add(time);
    times.counts.add(time);
    EXPECT_LE(times.median(), time);
  }
}

}  // namespace
}  // namespace clkiln
