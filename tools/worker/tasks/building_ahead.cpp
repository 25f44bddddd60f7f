// Builds what a running application is expected to ask for.
#include <algorithm>
#include <set>

#include "runtime/cache/store/kept_headers.h"
#include "runtime/jobs/job_environment.h"
#include "tools/lib/offline/harmless_recipe.h"
#include "tools/worker/tasks/stand_in.h"
#include "tools/worker/tasks/tasks.h"

namespace clkiln {
namespace {

/// Some applications write their headers just before they build.
bool lacks_headers(const Recipe& recipe) {
  return !recipe.files.empty() && std::ranges::none_of(recipe.files, [&](const FoundHeader& header) {
    return !header.is_installed() && exists(path_from(recipe.folder, header.path));
  }) && std::ranges::none_of(include_folders(recipe.options), [&](const std::string& folder) {
    return !list_folder(path_from(recipe.folder, unquoted(folder))).empty();
  });
}

/// Returns false if the device is not here.
bool build_for(const DeviceDescription& described, const Recipe& recipe, GuessedStep guess, bool searches,
               const Assignment& assignment, const std::function<void(const BuildResult&)>& each) {
  Workbench& bench = assignment.bench;
  if (driver_row_of(assignment.job.environment).costs.costly_context) {
    Runtime& runtime = bench.runtime_without_driver(searches);
    const StandIn stand_in = stand_in_for(described, runtime, assignment);
    guess.await_probe = stand_in.await_probe;
    build_recorded(runtime,
                   {.recipe = recipe, .devices = {stand_in.device}, .targets = {stand_in.target}, .purpose = guess},
                   each);
    return true;
  }
  const std::optional<Device> device = bench.device_with(described.identity);
  if (!device) return false;
  build_recorded(searches ? bench.searching_runtime() : bench.plain_runtime(),
                 {.recipe = recipe, .context = bench.context_on(*device), .devices = {*device}, .purpose = guess},
                 each);
  return true;
}

}  // namespace

JobReport carry_out(const AheadTask& task, const Assignment& assignment) {
  JobReport report;
  const auto note_entry = [&](const BuildResult& result) {
    if (!result.is_built_ahead) return;
    report.keys.push_back(result.key);
    report.labels.push_back(result.event.label);
  };
  const GuessedStep guess{.application = task.application,
                          .run = task.run,
                          .gives_way = !task.run.empty(),
                          .launch_shapes = task.step.launch_shapes,
                          .needs_generic_code = task.step.wants_binary,
                          .earlier_build_time = task.step.build_time,
                          .waiting_run = task.waiting_run};
  try {
    Recipe recipe = task.step.recipe;
    make_harmless(recipe);
    std::optional<RestoredHeaders> kept;
    if (lacks_headers(recipe)) recipe = kept.emplace(CacheFolder(assignment.settings.cache_dir), recipe).recipe(true);
    const bool searches = !task.run.empty() && !task.avoids_remote;
    std::set<std::string> identities;
    for (const DeviceDescription& device : task.devices) {
      if (!identities.insert(device.identity).second) continue;
      if (!build_for(device, recipe, guess, searches, assignment, note_entry)) return {JobReport::Result::left};
    }
  } catch (const NotNow&) {
    return {JobReport::Result::left};
  } catch (const Error& error) {
    report.result = JobReport::Result::skipped;
    report.note = error.what();
  }
  return report;
}

}  // namespace clkiln
