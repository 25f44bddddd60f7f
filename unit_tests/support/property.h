// Property tests, with a fixed seed so that a failure can be repeated. RC_PARAMS sets another.
#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace clkiln {

template <typename Property>
void expect_for_all(const Property& property) {
  setenv("RC_PARAMS", "seed=1 max_success=300", 0);
  EXPECT_TRUE(rc::check(property));
}

}  // namespace clkiln
