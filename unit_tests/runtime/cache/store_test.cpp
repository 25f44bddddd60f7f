#include "runtime/cache/store/store.h"

#include "runtime/cache/store/plan.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "tools/lib/upkeep/stored_files.h"
#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

TEST(PlanFormat, HoldsEachSourceOnceInItsFileAndInMemory) {
  const std::string large(100'000, 'a');
  Plan plan;
  for (int i = 0; i < 50; ++i) plan.steps.push_back({.recipe = {.sources = {large}, .options = std::to_string(i)}});
  plan.steps.push_back({.recipe = {.step = Step::link, .inputs = {{.sources = {"b"}}, {.sources = {large}}}}});
  EXPECT_LT(pack(plan).size(), 2 * large.size());
  const auto opened = unseal<Plan>(seal(plan));
  const Recipe& link = opened.steps.back().recipe;
  EXPECT_EQ(opened.steps.at(49).recipe.text(), large);
  EXPECT_EQ(link.text() + link.inputs.at(0).text(), "b");
  EXPECT_EQ(&link.inputs.at(1).sources[0], &opened.steps.at(0).recipe.sources[0]);
}

using Headings = InFolder;

TEST_F(Headings, ComeFromTheStartOfAnEntryHoweverLargeEitherIs) {
  const CacheFolder cache(path("cache"));
  ASSERT_EQ(cache.prepare(), "");
  const CacheKey key = digest("");
  for (const size_t binary_size : {10, 100'000, 1'000'000}) {
    for (const size_t options_size : {10, 50'000}) {
      Entry entry{.key = key, .options = std::string(options_size, 'o'), .build_time = 3s};
      while (entry.binary.size() < binary_size) entry.binary += digest(std::to_string(entry.binary.size()));
      std::string sealed = seal(entry);
      const bool end_is_unread = binary_size > 10 && options_size == 10;
      if (end_is_unread) sealed.back() ^= 1;
      cache.write(Part::entries, key, sealed);
      const EntryHeading heading = read_heading(cache, key).value_or(EntryHeading());
      EXPECT_EQ(heading.options, entry.options);
      EXPECT_EQ(heading.build_time, 3s);
      cache.write(Part::entries, key, sealed.substr(0, sealed.size() - 1));
      EXPECT_THAT(error_of([&] { read_heading(cache, key); }), HasSubstr("cut short"));
    }
  }
}

}  // namespace
}  // namespace clkiln
