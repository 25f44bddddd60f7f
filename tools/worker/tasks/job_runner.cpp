#include "runtime/cache/store/claim.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/helper.h"
#include "runtime/support/os/resources.h"
#include "runtime/support/os/shared_workers.h"
#include "runtime/support/os/system.h"
#include "runtime/support/os/this_process.h"
#include "runtime/support/own_variables.h"
#include "tools/lib/os/own_process.h"
#include "tools/lib/os/serving.h"
#include "tools/lib/scheduling/finisher.h"
#include "tools/lib/scheduling/spooled_jobs.h"
#include "tools/lib/upkeep/opening_jobs.h"
#include "tools/worker/tasks/roles.h"
#include "tools/worker/tasks/tasks.h"

namespace clkiln {
namespace {

using Result = JobReport::Result;

bool is_part_of_build(const Job& job) {
  return std::holds_alternative<AheadTask>(job.task) || std::holds_alternative<LaunchTask>(job.task);
}

/// A build has an event of its own.
bool has_one_event(const Job& job) { return !job.environment.driver_library.empty() && !is_part_of_build(job); }

JobReport run_job(const Settings& settings, const Job& job, bool is_in_background) {
  static auto& bench = *new Workbench(settings, job);
  const CacheFolder cache(settings.cache_dir);
  put_variable(fmt::format("{}={}", run_name_variable, job.origin.run));  // for the jobs that it causes
  Event event = job.event();
  JobReport report;
  try {
    report = std::visit(
        [&](const auto& task) {
          return carry_out(task, {job, settings, bench, event, is_in_background});
        },
        job.task);
  } catch (const Error& error) {
    report = {Result::failed, error.what()};
    if (has_one_event(job)) event.add_error("not stored: " + report.note);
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
  // A claim keeps a second worker waiting only while the first is not starved. The lock only keeps `clear` waiting.
  Claim claim(CacheFolder(settings.cache_dir), digest("job " + name_of(folder_of(path)) + name_of(path)), 2h);
  file.lock_shared();
  if (file.status().is_removed) return {};
  Job job = open_job(file.read_all());
  job.environment = order.job.environment;
  const bool is_elsewhere = job.is_light() || std::holds_alternative<ProbeTask>(job.task);
  claim.watch(is_elsewhere ? Claim::Compiler::elsewhere : Claim::Compiler::this_process);
  JobReport report = run_job(settings, job, order.yields);
  if (report.result != Result::left) retire_job(path, file.status());
  return report;
}

JobReport obey(const Settings& settings, const JobOrder& order) {
  static bool has_yielded = false;
  if (order.yields && !std::exchange(has_yielded, true)) yield_to_others();
  set_time_limit(2h);
  JobReport report = order.path.empty() ? run_job(settings, order.job, order.yields) : run_spooled_job(settings, order);
  set_time_limit(0s);
  return report;
}

}  // namespace

void serve_jobs(const Settings& settings) {
  serve_requests([&](std::string_view request) { return pack(obey(settings, unpack<JobOrder>(request))); });
}

void serve_side_builds(const Settings& settings) {
  serve_any_process([&](std::string_view request) {
    const auto order = unpack<JobOrder>(request);
    if (order.path.empty() && is_part_of_build(order.job)) obey(settings, order);
    std::ignore = try_enter_folder("/");  // so that the application's can be unmounted
  });
}

void serve_flush(const Settings& settings) {
  serve_requests([&](std::string_view /*request*/) {
    Scheduler scheduler(settings, allowed_cores());
    flush(settings, scheduler);
    return "";
  });
}

}  // namespace clkiln
