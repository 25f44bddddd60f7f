#include "tools/common/drain.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "runtime/cache/journal.h"
#include "runtime/compiler_interface/verdict.h"
#include "runtime/support/envelope.h"
#include "tools/common/process_pool.h"
#include "tools/common/progress.h"

namespace clkiln {
namespace {

/// Someone stopped the worker; the job itself may be fine.
bool was_stopped(int status) {
  return status == 128 + SIGKILL || status == 128 + SIGTERM || status == 128 + SIGINT || status == 128 + SIGHUP;
}

}  // namespace

void retire_job(const CacheFolder& cache, const std::string& key, const struct stat& status) {
  const auto now = status_of(job_path(cache, key));
  if (now && now->st_ino == status.st_ino) unlink(job_path(cache, key).c_str());
}

std::vector<Drain::Spooled> Drain::jobs() {
  std::vector<Spooled> found;
  for (const std::string& key : list_folder(cache_.path("spool"))) {
    const auto status = status_of(job_path(cache_, key));
    if (!status || tried_.contains({key, status->st_ino})) continue;
    std::optional<Job> job = read_record<Job>(job_path(cache_, key));
    if (!job) {
      retire_job(cache_, key, *status);
    } else if (job->host == host_name() || is_due(*job, modified_at(*status))) {  // else its own host is at it
      found.push_back({key, *status, std::move(*job)});
    }
  }
  return found;
}

bool Drain::run(const std::vector<Spooled>& jobs, unsigned width, int64_t timeout) {
  ProcessPool pool(width, timeout);
  Progress progress("storing builds", jobs.size());
  for (const Spooled& spooled : jobs) {
    const auto done = [&](int status) {
      progress.advance();
      if (status == job_left || was_stopped(status)) tried_.insert({spooled.key, spooled.status.st_ino});
      if (status == 0 || status == job_left || was_stopped(status)) return;
      retire_job(cache_, spooled.key, spooled.status);
      const Entry& entry = spooled.job.entry;
      if (spooled.job.task == Job::Task::probe) return remember_verdict(cache_, entry.key, {"the probe crashed"});
      Event event{now_microseconds(), entry.application, entry.label, entry.device, entry.step, Outcome::background};
      event.add_error(fmt::format("not stored: the worker ended with status {}", status));
      append_event(cache_, event);
    };
    const Strings variables = driver_environment(cache_, spooled.job);
    if (!pool.start({{worker_path(), "job", spooled.key}, variables}, done)) return false;
  }
  return pool.finish();
}

bool Drain::run_due() {
  std::vector<Spooled> due = jobs();
  const size_t waiting =
      std::erase_if(due, [](const Spooled& spooled) { return !is_due(spooled.job, modified_at(spooled.status)); });
  run(due, 1, 0);
  return waiting > 0;
}

bool Drain::run_all(int64_t timeout) {
  std::vector<Spooled> all = jobs();
  // The longest first, so that the cores finish together.
  std::ranges::sort(all, std::greater(),
                    [](const Spooled& spooled) { return spooled.job.entry.answers.kernels.size(); });
  return run(all, allowed_cores(), timeout);
}

}  // namespace clkiln
