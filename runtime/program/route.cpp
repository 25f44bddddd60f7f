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

bool last_step_would_show(const PastStep& last, const BuildRequest& request, const RebuildRules& rules) {
  const Recipe& recipe = request->recipe;
  if (recipe.step != last.recipe->step) return true;
  if (without_options(recipe.options, rules.options_logged_once) != recipe.options) return true;
  if (rules.keeps_non_uniform && allows_non_uniform(last.recipe->options) && !allows_non_uniform(recipe.options))
    return true;
  if (rules.first_device_speaks && (reorders_devices(*last.recipe) || reorders_devices(recipe))) return true;
  if (rules.remembers_failure && !last.succeeded) return true;
  const bool has_same_devices = is_among(request->devices, last.devices) && is_among(last.devices, request->devices);
  return rules.skips_equal_rebuild && (recipe.step != Step::build || !has_same_devices);
}

}  // namespace

Route route_of(const ProgramHistory& history, const BuildRequest& request, const RebuildRules& rules) {
  if (!request.call().obstacle.empty() || history.needs_real_program) return Route::real_program;
  if (history.is_empty()) return Route::first;
  if (rules.rebuilds_unknown || other_devices_would_show(history, request->devices, rules) ||
      last_step_would_show(history.last, request, rules))
    return Route::real_program;
  const Recipe& last = *history.last.recipe;
  const bool is_repeat = request->recipe.options == last.options && request->recipe.sources == last.sources;
  return rules.skips_equal_rebuild && is_repeat ? Route::ignored : Route::twin;
}

}  // namespace clkiln
