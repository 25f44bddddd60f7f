
#include "runtime/cache/store/store.h"
#include "runtime/support/os/resources.h"
#include "runtime/support/os/system.h"
#include "runtime/support/os/this_process.h"
#include "tools/lib/scheduling/spooled_jobs.h"
#include "tools/worker/tasks/roles.h"
#include "tools/worker/tasks/tasks.h"

namespace clkiln {
namespace {

using Result = JobReport::Result;

/// The others build by `run`, which gives each build an event of its own.
bool has_one_event(const Job& job) {
  return !job.environment.driver_library.empty() && !std::holds_alternative<AheadTask>(job.task);
}

JobReport run_job(const Settings& settings, const Job& job) {
  static auto& bench = *new Workbench(settings, job);
  const CacheFolder cache(settings.cache_dir);
  const size_t missing = missing_folders(job.environment);
  Event event = job.event();
  JobReport report;
  try {
    report = std::visit([&](const auto& task) { return carry_out(task, {job, settings, bench, event}); }, job.task);
  } catch (const Error& error) {
    report = {Result::failed, error.what()};
    if (has_one_event(job)) event.add_error("not stored: " + report.note);
  }
  if (missing_folders(job.environment) > missing) {
    // The driver puts its binary together from files that were being deleted.
    if (std::holds_alternative<StoreTask>(job.task)) remove_entry(cache, job.key);
    for (const CacheKey& key : report.keys) remove_entry(cache, key);
    return {Result::again};
  }
  if (has_one_event(job) && report.result != Result::left) event.duration = event.stopwatch.elapsed();
  if (event.duration > 0s || !event.reason.empty()) append_event(cache, event);
  return report;
}

JobReport run_spooled_job(const Settings& settings, const JobOrder& order) {
  const std::string& path = order.path;
  const File file = File::open(path, Access::read_and_write);
  // Another worker may have done it, and may have put another job in its place.
  if (!file || file.status().id.second != order.file_id) return {};
  file.lock();
  if (file.status().is_removed) return {};
  Job job = open_job(file.read_all());
  job.environment = order.job.environment;
  JobReport report = run_job(settings, job);
  if (report.result != Result::left && report.result != Result::later && report.result != Result::again)
    retire_job(path, file.status());
  return report;
}

}  // namespace

bool Assignment::would_crowd(const Device& device) const {
  const EntryFinisher& finisher = *device.driver->row->finisher;
  return !job.origin.has_ended() && job.origin.host == host_name() &&
         !finisher.has_room(bench.plain_runtime().cl, device.id);
}

void serve_jobs(const Settings& settings) {
  serve_requests([&](std::string_view request) {
    const auto order = unpack<JobOrder>(request);
    if (order.yields) yield_to_others();
    set_time_limit(2h);
    const JobReport report = order.path.empty() ? run_job(settings, order.job) : run_spooled_job(settings, order);
    set_time_limit(0s);
    return pack(report);
  });
}

}  // namespace clkiln
