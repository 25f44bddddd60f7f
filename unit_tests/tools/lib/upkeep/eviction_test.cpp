#include "tools/lib/upkeep/eviction.h"

#include <filesystem>

#include "runtime/cache/store/store.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

class Evicting : public InFolder {
 protected:
  void SetUp() override { ASSERT_EQ(cache_.prepare(), ""); }
  /// A higher `number` is more recently used.
  void add(Part part, int number, size_t size) const {
    const std::string content = fmt::format("{}{:<{}}", envelope_magic, number, size - envelope_magic.size());
    const std::string name = part == Part::sources ? stable_name(content) + ".cl" : digest(std::to_string(number));
    cache_.write(part, name, content);
    std::filesystem::last_write_time(cache_.path(part, name), std::chrono::file_clock::now() - 1h + number * 1s);
  }
  bool has(Part part, int number) const { return exists(cache_.path(part, digest(std::to_string(number)))); }
  uint64_t room() const {
    uint64_t bytes = block_size;
    for (const auto& file : std::filesystem::recursive_directory_iterator(cache_.root()))
      bytes += room_for(status_of(file.path())->size);
    return bytes;
  }

  const CacheFolder cache_{path("cache")};
};

TEST_F(Evicting, EveryPartCountsAndTheMostRecentlyUsedOfEachStay) {
  for (int i = 0; i < 60; ++i) {
    for (const Part part : {Part::entries, Part::recipes, Part::headers, Part::sources, Part::spool})
      add(part, i, 10'000);
  }
  EXPECT_GE(cache_.gauge(), room() * 99 / 100);
  for (const uint64_t limit : {2'000'000, 500'000}) {
    EXPECT_GT(evict(cache_, limit).entries, 0U);
    EXPECT_LE(room(), limit);
    EXPECT_GT(room(), limit * 8 / 10);
    EXPECT_LE(cache_.gauge(), limit);
    for (const Part part : {Part::entries, Part::recipes, Part::headers, Part::spool}) {
      EXPECT_TRUE(has(part, 59) && has(part, 58)) << name_of(part);
      EXPECT_FALSE(has(part, 0)) << name_of(part);
    }
    EXPECT_GT(stored_files(cache_, Part::recipes).size(), stored_files(cache_, Part::entries).size());
  }
}

TEST_F(Evicting, TheNewestEntryStaysUnlessItAloneIsTooLarge) {
  for (int i = 0; i < 2; ++i) add(Part::entries, i, 10'000);
  EXPECT_EQ(evict(cache_, 1 << 20).entries, 0U);
  EXPECT_EQ(evict(cache_, 10'000).entries, 1U);
  EXPECT_TRUE(has(Part::entries, 1));
  EXPECT_EQ(evict(cache_, 9'999).entries, 1U);
}

}  // namespace
}  // namespace clkiln
