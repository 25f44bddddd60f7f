// Finds out which files a driver needs when it starts.
#include <algorithm>

#include "runtime/cache/key/identity.h"
#include "runtime/cache/worker_process.h"
#include "runtime/support/envelope.h"
#include "runtime/support/os/process.h"
#include "runtime/support/os/system.h"
#include "tools/lib/machine/loader.h"
#include "tools/lib/upkeep/start_files.h"
#include "tools/worker/tasks/driver_start.h"
#include "tools/worker/tasks/own_folders.h"
#include "tools/worker/tasks/roles.h"
#include "tools/worker/tasks/tasks.h"

namespace clkiln {
namespace {

Strings built_in_functions_of(const Driver& driver) {
  Strings paths = driver.files;
  std::erase_if(paths, [&](const std::string& path) {
    return std::ranges::none_of(driver.row->compiler.endings_of_named_files,
                                [&](std::string_view ending) { return path.ends_with(ending); });
  });
  return paths;
}

}  // namespace

JobReport carry_out(const StartTask& task, const Assignment& assignment) {
  // The driver may have started in this process already.
  const Job& job = assignment.job;
  const int status = wait_for(start_child(
      {{worker_path(), "start", job.environment.driver_library, task.driver_cache, job.key}, environment()}));
  if (status != 0) fail("the driver's start ended with status {}", status);
  return {};
}

void keep_start_files(const Settings& settings, const std::string& library, const std::string& driver_cache,
                      const CacheKey& name) {
  const DriverRow* row = find_driver_row(name_of(library));
  if (row == nullptr) fail("{} is not a known driver", library);
  give_driver_own_folder({.driver_library = library});
  StartFiles start{.driver = name_of(library)};
  start.files = start_driver(row->own_files, library, driver_cache, 1s, [&] {
    const Dispatch& cl = open_loader();
    for (const Device& device : Identities(cl, settings.cache_dir).identify(all_devices(cl))) {
      make_context(cl, {device.id});
      start.sources = built_in_functions_of(*device.driver);
    }
  });
  start.hash_of_sources = start.hash_of_sources_now();
  CacheFolder(settings.cache_dir).write(Part::starts, name, seal(start));
}

}  // namespace clkiln
