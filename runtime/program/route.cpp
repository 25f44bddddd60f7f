#include "runtime/program/route.h"

#include <algorithm>

#include "runtime/model/options.h"

namespace clkiln {
namespace {

/// Drivers share more between a program's devices than a twin made of several builds would show.
bool other_devices_would_show(const ProgramHistory& history, const Devices& devices, const RebuildRules& rules) {
  if (is_among(history.built_for, devices)) return false;
  const auto was_built = [&](const Device& device) { return is_among({device}, history.built_for); };
  return rules.kernels_follow_last_build || (!rules.one_state && std::ranges::any_of(devices, was_built));
}

bool reorders_devices(const Recipe& recipe) { return recipe.starts_elsewhere && !recipe.some_devices; }

/// PoCL remarks on two such options only in a first build, and Intel's GPU driver goes on allowing what it once has.
bool changes_rules_of_work_groups(const std::string& before, const std::string& now) {
  return has_option(now, "-cl-uniform-work-group-size") || has_option(now, "-cl-no-subgroup-ifp") ||
         (allows_non_uniform(before) && !allows_non_uniform(now));
}

bool last_step_would_show(const PastStep& last, const BuildRequest& request, const RebuildRules& rules) {
  const Recipe& recipe = request->recipe;
  if (recipe.step != last.recipe->step) return true;
  if (changes_rules_of_work_groups(last.recipe->options, recipe.options)) return true;
  if (reorders_devices(*last.recipe) || reorders_devices(recipe)) return true;
  if (rules.remembers_failure && !last.succeeded) return true;
  const bool has_same_devices = is_among(request->devices, last.devices) && is_among(last.devices, request->devices);
  return rules.skips_equal_rebuild && (recipe.step != Step::build || !has_same_devices);
}

}  // namespace

Route route_of(const ProgramHistory& history, const BuildRequest& request, const DriverRow& row) {
  const RebuildRules& rules = row.rebuilds;
  if (!request.call().obstacle.empty() || history.needs_real_program) return Route::real_program;
  if (history.is_empty()) return Route::first;
  if (row.untried || other_devices_would_show(history, request->devices, rules) ||
      last_step_would_show(history.last, request, rules))
    return Route::real_program;
  const Recipe& last = *history.last.recipe;
  const bool is_repeat = request->recipe.options == last.options && request->recipe.sources == last.sources;
  return rules.skips_equal_rebuild && is_repeat ? Route::ignored : Route::twin;
}

}  // namespace clkiln
