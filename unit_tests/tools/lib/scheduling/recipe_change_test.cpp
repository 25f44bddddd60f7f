#include "tools/lib/scheduling/recipe_change.h"

#include <gtest/gtest.h>

namespace clkiln {
namespace {

std::string changed(const std::string& before, const std::string& after, const std::string& other) {
  return RecipeChange({.options = before}, {.options = after}).applied_to({.options = other}).options;
}

TEST(RecipeChange, ReplacesAddsAndRemovesTheSameOptions) {
  EXPECT_EQ(changed("-w -DAMD=1 -DA", "-w -DNVIDIA=1 -DA", "-w -DAMD=1 -DB"), "-w -DNVIDIA=1 -DB");
  EXPECT_EQ(changed("-w -DA", "-w -DA -g", "-w -DB"), "-w -DB -g");
  EXPECT_EQ(changed("-w -DA", "-w -g -DA", "-w -DB"), "-w -g -DB");
  EXPECT_EQ(changed("-w -g -DA", "-w -DA", "-w -g -DB"), "-w -DB");
}

TEST(RecipeChange, LeavesOptionsThatOnlyLookAlike) {
  EXPECT_EQ(changed("-DN=1", "-DN=2", "-DN=16  -DM=1"), "-DN=16  -DM=1");
}

TEST(RecipeChange, FollowsAnApplicationThatHasMoved) {
  EXPECT_EQ(changed("-I /old/app/a", "-I /new/app/a", "-I /old/app/b -I /older"), "-I /new/app/b -I /older");
  EXPECT_EQ(RecipeChange({.folder = "/old"}, {.folder = "/new"}).applied_to({.folder = "/old"}).folder, "/new");
}

}  // namespace
}  // namespace clkiln
