// Compiles some of the kernels of a binary that an application is waiting for.

#include "runtime/drivers/pocl/late_code/launch_queue.h"
#include "runtime/pipeline/replay.h"
#include "runtime/pipeline/shelf.h"
#include "tools/worker/tasks/tasks.h"

namespace clkiln {

JobReport carry_out(const LaunchTask& task, const Assignment& assignment) {
  Workbench& bench = assignment.bench;
  Runtime& runtime = bench.searching_runtime();
  const CacheFolder& cache = runtime.cache.folder();
  Event unheard;
  const std::optional<Entry> entry = runtime.cache.find(task.entry, unheard).entry;
  const std::optional<Device> device = bench.device_with(task.device_identity);
  if (!entry || !device || !device_of(entry->key_inputs, {*device})) return {JobReport::Result::skipped};
  Shelf shelf({.roots = runtime.settings.cache_roots(), .stores = true});
  shelf.open(*entry);
  shelf.settle(std::nullopt);
  const pocl::LeanProgram program{runtime.cl, bench.context_on(*device), device->id, entry->binary,
                                  task.options.c_str()};
  const pocl::LaunchQueue queue{program, shelf, cache, task.entry};
  try {
    for (const Strings& group : task.groups) {
      if (names_of_uses(cache, task.entry).empty()) break;  // it has been cleared
      queue.try_group(group);
    }
  } catch (const Error&) {
    return {JobReport::Result::skipped};  // the application tells of what it cannot compile either
  }
  return {};
}

}  // namespace clkiln
