// Numbers and times: what counts as a difference.
#include <random>

#include "runtime/support/byte_reader.h"
#include "tools/lib/replay/comparing.h"
#include "tools/lib/replay/profiles.h"
#include "tools/lib/replay/spoiling.h"
#include "tools/lib/replay/timing.h"
#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

TEST(ArrayDifferences, ErrorsCountAcrossZeroAndUsualNansAreEqual) {
  const float tiny = std::numeric_limits<float>::denorm_min();
  const TypedArray expected{
      ElementType::named("float").value().scalar, {2, 2}, bytes_of(std::array{0.0F, NAN, tiny, 1.0F})};
  const ArrayDifference near = difference_of(expected, bytes_of(std::array{-0.0F, -NAN, -tiny, 1.0F}), {{.ulp = 2}});
  EXPECT_EQ(near.differing, 0U);
  EXPECT_EQ(near.largest_ulp, 2);
  const std::string far = bytes_of(std::array{0.0F, NAN, tiny, INFINITY});
  EXPECT_EQ(difference_of(expected, far, {{1e9, 1e9, 1e9}}).first_place, "[1, 1]");
  EXPECT_EQ(difference_of(expected, far, {.ignored = OutputRule::Ignored::fourths}).differing, 0U);
  const TypedArray packed{expected.type, {1}, bytes_of(uint32_t{0xffffff01})};
  EXPECT_EQ(difference_of(packed, bytes_of(uint32_t{0xffffff02}), {{1e9, 1e9, 1e9}}).differing, 1U);
  const TypedArray pixels{.shape = {2}, .bytes = "ab"};
  EXPECT_EQ(difference_of(pixels, "bd", {{.absolute = 1}}).first, 1U);
  const TypedArray halves{ElementType::named("half").value().scalar, {1}, bytes_of(uint16_t{0x3c00})};
  EXPECT_EQ(difference_of(halves, bytes_of(uint16_t{0xc100}), {}).found, "-2.5");
}

TEST(SpoiledInputs, OnlyWhatTheKernelWritesWithoutReadingGetsAnotherValue) {
  // It writes the first byte, adds to the second, and leaves the third alone.
  const auto launch = [](const std::string& input) {
    const std::string output{'a', static_cast<char>(input[1] + 1), input[2]};
    return SpoiledRun{output, output == "acc"};
  };
  const std::string spoiled = spoiled_input({.shape = {3}, .bytes = "abc"}, "acc", launch).value();
  EXPECT_NE(spoiled[0], 'a');
  EXPECT_EQ(spoiled.substr(1), "bc");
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
