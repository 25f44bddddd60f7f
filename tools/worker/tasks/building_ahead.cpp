// Builds what a running application is expected to ask for.
#include <algorithm>
#include <set>

#include "runtime/cache/store/kept_headers.h"
#include "tools/lib/offline/harmless_recipe.h"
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

}  // namespace

JobReport carry_out(const AheadTask& task, const Assignment& assignment) {
  Workbench& bench = assignment.bench;
  JobReport report;
  const auto note_entry = [&](const BuildResult& result) {
    if (result.event.cause != built_ahead_cause) return;
    report.keys.push_back(result.event.key);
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
    for (const std::string& identity : std::set(task.devices.begin(), task.devices.end())) {
      const std::optional<Device> device = bench.device_with(identity);
      if (!device) return {JobReport::Result::left};
      if (assignment.would_crowd(*device)) return {JobReport::Result::later};
      build_recorded(task.run.empty() || task.avoids_remote ? bench.plain_runtime() : bench.searching_runtime(),
                     {.recipe = recipe, .context = bench.context_on(*device), .devices = {*device}, .purpose = guess},
                     note_entry);
    }
  } catch (const Error& error) {
    report.result = JobReport::Result::skipped;
    report.note = error.what();
  }
  return report;
}

}  // namespace clkiln
