#include "runtime/cache/store/store.h"

#include "runtime/support/os/system.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

class Usages : public InFolder, public testing::WithParamInterface<uint64_t> {};

TEST_P(Usages, FollowFilesThatComeGoAndAreReplaced) {
  const CacheFolder cache(path("cache"));
  ASSERT_EQ(cache.prepare(), "");
  const auto entry = [&](uint64_t number) { return cache.path(Part::entries, fmt::format("{:064x}", number)); };
  const uint64_t count = GetParam();
  for (uint64_t i = 0; i < count; ++i) write(entry(i), "12345");
  EXPECT_EQ(measure_usage(cache).bytes, 5 * count);
  EXPECT_EQ(measure_usage(cache).entries, count);

  replace_file(entry(0), "123456");
  write(entry(count), std::string(100, 'x'));
  remove_tree(entry(1));
  remove_tree(entry(2));
  const Usage usage = measure_usage(cache);
  EXPECT_EQ(usage.entries, count - 1);
  EXPECT_EQ(usage.bytes, 5 * count + 1 + 100 - 10);
}

INSTANTIATE_TEST_SUITE_P(InSmallAndCrowdedFolders, Usages, testing::Values(3, 200));

}  // namespace
}  // namespace clkiln
