#include "runtime/program/route.h"

#include <gtest/gtest.h>

namespace clkiln {
namespace {

Devices devices_numbered(std::string_view digits) {
  static std::array<char, 2> handles;
  Devices devices;
  for (const char digit : digits) devices.push_back({reinterpret_cast<cl_device_id>(&handles.at(digit - '0'))});
  return devices;
}

ProgramHistory after(const Recipe& recipe, std::string_view devices = "01", bool succeeded = true) {
  return {{std::make_shared<Recipe>(recipe), devices_numbered(devices), succeeded}, devices_numbered(devices)};
}

TEST(Routes, FollowFromTheHistoryTheRequestAndTheDriversRules) {
  struct Case {
    const char* what;
    ProgramHistory history;
    Recipe recipe;
    std::string_view devices;
    RebuildRules rules;
    Route route;
    std::string obstacle = {};
    bool is_untried = false;
  };
  const Recipe a{.options = "-DA"};
  const Recipe b{.options = "-DB"};
  const Recipe object{.step = Step::compile};
  const Recipe non_uniform{.options = "-cl-std=CL2.0"};
  using enum Route;
  const std::vector<Case> cases{
      {"a first step", {}, a, "01", {}, first},
      {"live kernels", {}, a, "01", {}, real_program, "the program has live kernels"},
      {"an unknown past", ProgramHistory::unknown(), a, "01", {}, real_program},
      {"a rebuild", after(a), b, "01", {}, twin},
      {"an equal rebuild", after(a), a, "01", {}, twin},
      {"one that the driver skips", after(a), a, "01", {.skips_equal_rebuild = true}, ignored},
      {"other options there", after(a), b, "01", {.skips_equal_rebuild = true}, twin},
      {"more devices there", after(a, "0"), a, "01", {.skips_equal_rebuild = true}, real_program},
      {"a second compile there", after(object), object, "01", {.skips_equal_rebuild = true}, real_program},
      {"a compile after a build", after(a), object, "01", {}, real_program},
      {"one of two built devices", after(a), b, "1", {}, real_program},
      {"the same with one state for all", after(a), b, "1", {.one_state = true}, twin},
      {"a further device", after(a, "0"), b, "1", {}, twin},
      {"the same where order counts", after(a, "0"), b, "1", {.kernels_follow_last_build = true}, real_program},
      {"after a failure", after(a, "01", false), b, "01", {}, twin},
      {"where that is remembered", after(a, "01", false), b, "01", {.remembers_failure = true}, real_program},
      {"an option that is logged once", after(a), {.options = "-cl-no-subgroup-ifp"}, "01", {}, real_program},
      {"back to uniform groups", after(non_uniform), a, "01", {}, real_program},
      {"on to non-uniform ones", after(a), non_uniform, "01", {}, twin},
      {"an untried driver", after(a), b, "01", {}, real_program, "", true},
  };
  for (const Case& one : cases) {
    const BuildRequest request({.recipe = one.recipe,
                                .devices = devices_numbered(one.devices),
                                .purpose = ApplicationStep{.obstacle = one.obstacle}});
    EXPECT_EQ(route_of(one.history, request, {.untried = one.is_untried, .rebuilds = one.rules}), one.route)
        << one.what;
  }
}

}  // namespace
}  // namespace clkiln
