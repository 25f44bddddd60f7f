#include <fcntl.h>
#include <unistd.h>

#include "runtime/cache/store/store.h"
#include "runtime/jobs/job_environment.h"
#include "runtime/machine/loader.h"
#include "runtime/worker/roles.h"
#include "runtime/worker/tasks.h"

namespace clkiln {

Settings Assignment::plain_settings() const {
  return {.cache_dir = settings.cache_dir,
          .max_size = settings.max_size,
          .unknown_drivers = true,
          .compiler = CompilerChoice::driver};
}

std::optional<Device> find_device(Runtime& runtime, const std::string& identity) {
  const Devices devices = runtime.identities.identify(all_devices(runtime.cl));
  const auto found = std::ranges::find(devices, identity, &Device::identity);
  return found == devices.end() ? std::nullopt : std::optional(*found);
}

JobReport run_job(const Settings& settings, const std::string& path) {
  using Result = JobReport::Result;
  alarm(std::chrono::seconds(2h).count());
  const File file = File::open(path, O_RDWR);
  if (!file || !file.lock(true) || file.status().st_nlink == 0) return {};  // another worker has done it
  const Job job = open_job(file.read_all());
  const CacheFolder cache(settings.cache_dir);
  const size_t missing = missing_folders(job.environment);
  const PinnedFolders folders(job.environment);
  Event event = job.event();
  JobReport report;
  try {
    report = std::visit([&](const auto& task) { return carry_out(task, {job, settings, event}); }, job.task);
  } catch (const Error& error) {
    report = {Result::failed, error.what()};
    if (!job.environment.driver_library.empty()) event.add_error("not stored: " + report.note);
  }
  if (missing_folders(job.environment) > missing) {
    // The driver puts its binary together from files that were being deleted.
    if (std::holds_alternative<StoreTask>(job.task)) remove_entry(cache, job.key);
    return {Result::again};
  }
  // The builds of `warm` have events of their own.
  if (!job.environment.driver_library.empty() && report.result != Result::left)
    event.duration = event.stopwatch.elapsed();
  if (event.duration > 0s || !event.reason.empty()) append_event(cache, event);
  if (report.result != Result::left) retire_job(path, file.status());
  return report;
}

}  // namespace clkiln
