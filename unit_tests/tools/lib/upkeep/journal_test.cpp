#include "tools/lib/upkeep/journal_sums.h"

#include "runtime/support/os/system.h"
#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

using Journals = InFolder;

TEST_F(Journals, CompactionBoundsTheFilesAndLosesNoCount) {
  const CacheFolder cache(path("cache"));
  ASSERT_EQ(cache.prepare(), "");
  for (int i = 0; i < 3000; ++i) {
    if (append_event(cache, {.outcome = i % 3 == 0 ? Outcome::miss : Outcome::hit, .reason = std::string(2000, 'x')}))
      compact_journal(cache);
  }
  EXPECT_EQ(read_counters(cache).misses, 1000);
  EXPECT_EQ(read_counters(cache).hits, 2000);
  EXPECT_LT(read_journal(cache).recent.size(), 1000U);
}

TEST_F(Journals, AHitSavesTimeOnlyWhereTheDriversOwnCacheWouldNotServe) {
  const CacheFolder cache(path("cache"));
  ASSERT_EQ(cache.prepare(), "");
  const auto note = [&](Outcome outcome, const char* key, uint64_t own_cache, size_t padding = 0) {
    append_event(cache, {.time = now(),
                         .outcome = outcome,
                         .reason = std::string(padding, 'x'),
                         .key = key,
                         .duration = 1ms,
                         .recorded_duration = 1001ms,
                         .own_cache = own_cache});
    return read_counters(cache).saved_time;
  };
  EXPECT_EQ(note(Outcome::miss, "a", 1), 0s);
  EXPECT_EQ(note(Outcome::hit, "a", 1), 0s);
  EXPECT_EQ(note(Outcome::hit, "a", 2), 1s);
  EXPECT_EQ(note(Outcome::hit, "a", 2, 20'000), 1s);
  compact_journal(cache, 0);
  ASSERT_THAT(read_journal(cache).recent, IsEmpty());
  EXPECT_EQ(note(Outcome::hit, "a", 2), 1s);
  EXPECT_EQ(note(Outcome::hit, "b", 2), 2s);
  note(Outcome::hit, "b", 0);
  EXPECT_EQ(note(Outcome::hit, "b", 0), 4s);
}

TEST_F(Journals, ATornRecordHidesNoLaterOne) {
  const CacheFolder cache(path("cache"));
  ASSERT_EQ(cache.prepare(), "");
  append_event(cache, {.outcome = Outcome::hit});
  ASSERT_EQ(truncate(cache.path(Part::journal, host_name() + ".open").c_str(), 40), 0);
  append_event(cache, {.outcome = Outcome::miss});
  EXPECT_EQ(read_counters(cache).hits, 0);
  EXPECT_EQ(read_counters(cache).misses, 1);
}

}  // namespace
}  // namespace clkiln
