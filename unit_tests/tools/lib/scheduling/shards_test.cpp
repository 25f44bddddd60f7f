#include "tools/lib/scheduling/shards.h"

#include "runtime/support/hash.h"
#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

StoredRecipe numbered_recipe(int number) {
  StoredRecipe stored{.build_time = std::chrono::seconds(1 + number * number % 17)};
  stored.recipe.sources = {std::to_string(number)};
  stored.recipe.digest = digest(std::to_string(number));
  return stored;
}

TEST(Shards, EachRecipeIsInOneWhateverTheOrderAndTheTimesAreEven) {
  Sharding forwards;
  Sharding backwards;
  for (int i = 0; i < 60; ++i) {
    forwards.add(std::to_string(i), numbered_recipe(i));
    backwards.add(std::to_string(59 - i), numbered_recipe(59 - i));
  }
  std::set<uint64_t> all;
  for (size_t index = 0; index < 7; ++index) {
    const Sharding::Share share = forwards.share_of({index, 7});
    EXPECT_EQ(share.keys, backwards.share_of({index, 7}).keys);
    EXPECT_LE(share.time, share.time_of_all / 7 + 1s);
    for (const uint64_t key : share.keys) EXPECT_TRUE(all.insert(key).second);
  }
  EXPECT_EQ(all.size(), 60U);
  EXPECT_THAT(forwards.share_of({99, 100}).keys, IsEmpty());
}

TEST(Shards, ALinkStaysWithItsInputsAndARecipeWithItsCopies) {
  Sharding sharding;
  StoredRecipe link = numbered_recipe(0);
  link.recipe.step = Step::link;
  for (const int number : {1, 2}) {
    StoredRecipe object = numbered_recipe(number);
    object.recipe.step = Step::compile;
    sharding.add(std::to_string(number), object);
    sharding.add(fmt::format("{} on another device", number), object);
    link.recipe.inputs.push_back(object.recipe);
  }
  sharding.add("link", link);
  EXPECT_EQ(sharding.share_of({0, 4}).keys.size(), 5U);
}

TEST(Shards, AutoReadsSlurmAndGitLab) {
  const auto of = [](const std::string& variables) { return parse_shard("auto", split(variables, " ")); };
  const std::string array =
      "SLURM_JOB_ID=9 SLURM_ARRAY_TASK_MIN=1 SLURM_ARRAY_TASK_MAX=7 SLURM_ARRAY_TASK_STEP=2 SLURM_ARRAY_TASK_ID=5 "
      "SLURM_NTASKS=3 ";
  EXPECT_EQ(of(array + "SLURM_ARRAY_TASK_COUNT=4 SLURM_PROCID=0"), (Shard{2, 4}));
  EXPECT_EQ(of(array + "SLURM_ARRAY_TASK_COUNT=4 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=3 SLURM_UMASK=0022"),
            (Shard{7, 12}));
  const std::string inherited_step = "SLURM_PROCID=0 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=3 ";
  EXPECT_EQ(of(array + inherited_step + "SLURM_ARRAY_TASK_COUNT=4"), (Shard{2, 4}));
  EXPECT_EQ(of(inherited_step + "SLURM_JOB_ID=9"), Shard());
  EXPECT_EQ(of("SLURM_JOB_ID=9 SLURM_NTASKS=8 SLURM_PROCID=0"), Shard());
  EXPECT_EQ(of("CI_NODE_INDEX=3 CI_NODE_TOTAL=3"), (Shard{2, 3}));
  EXPECT_EQ(of("CI_NODE_TOTAL=1"), Shard());
  EXPECT_THAT(error_of([&] { of(array + "SLURM_ARRAY_TASK_COUNT=3"); }), HasSubstr("has gaps"));
  EXPECT_THAT(error_of([&] { of(""); }), HasSubstr("give I/N"));
  for (const char* wrong : {"4/4", "0/0", "-1/4", "1", "1/2/3", "1.5/2"})
    EXPECT_NE(error_of([&] { parse_shard(wrong, {}); }), "") << wrong;
}

}  // namespace
}  // namespace clkiln
