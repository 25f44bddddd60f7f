#include "runtime/jobs/scheduler.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "runtime/cache/store/probe_result.h"
#include "runtime/cache/store/store.h"
#include "runtime/cache/upkeep.h"
#include "runtime/cache/worker_process.h"
#include "runtime/jobs/job_environment.h"
#include "runtime/jobs/spool.h"
#include "runtime/support/envelope.h"
#include "runtime/support/system.h"

namespace clkiln {
namespace {

using Result = JobReport::Result;

bool is_upload(const Job& job) { return std::holds_alternative<UploadTask>(job.task); }

/// Someone stopped the worker; the job itself may be fine.
bool was_stopped(int status) {
  return status == 128 + SIGKILL || status == 128 + SIGTERM || status == 128 + SIGINT || status == 128 + SIGHUP;
}

/// Removes the file if it is damaged, but not if it is a newer release's, or just cannot be read now.
std::optional<Job> read_job(const std::string& path, const struct stat& status) {
  try {
    return open_job(read_file(path));
  } catch (const SystemError&) {
    return std::nullopt;
  } catch (const Error& error) {
    if (!contains(error.what(), "newer clkiln")) retire_job(path, status);
    return std::nullopt;
  }
}

}  // namespace

Scheduler::Scheduler(const Settings& settings, unsigned width)
    : cache_(settings.cache_dir),
      max_size_(settings.mode != Mode::readonly && access(cache_.root().c_str(), W_OK) == 0 ? settings.max_size
                                                                                            : UINT64_MAX),
      width_(width),
      variables_(worker_environment(cache_)) {}

void Scheduler::add(const Job& job, Done done) {
  if (!folder_) folder_.emplace();
  const std::string path = folder_->path() + "/" + temporary_name();
  replace_file(path, seal_job(job));
  queue_.push_back({job, path, {}, std::move(done)});
}

void Scheduler::add_spool() {
  serves_spool_ = true;
  add_files(Part::spool, false);
  add_files(Part::uploads, false);  // second, since a job spools its upload before it goes
}

bool Scheduler::add_due_jobs(const std::string& remote) {
  serves_spool_ = true;
  only_remote_ = remote;
  const size_t waiting = add_files(Part::spool, true);
  add_files(Part::uploads, true);
  return waiting > 0;
}

size_t Scheduler::add_files(Part part, bool only_due) {
  size_t waiting = 0;
  for (const StoredFile& file : stored_files(cache_, part)) {
    const std::string path = cache_.path(part, file.key);
    const auto status = status_of(path);
    // Another user's job would run with our rights, and without that user's files.
    if (!status || status->st_uid != geteuid() || taken_.contains({path, status->st_ino})) continue;
    std::optional<Job> job = read_job(path, *status);
    if (!job || (is_upload(*job) && only_remote_ && job->destination.remote != *only_remote_)) continue;
    const bool due = is_due(*job, modified_at(*status));
    if (!due && job->origin.host != host_name()) continue;
    waiting += !due && only_due ? 1 : 0;
    if (!due && only_due) continue;
    taken_.insert({path, status->st_ino});
    queue_.push_back({std::move(*job), path, *status});
  }
  return waiting;
}

bool Scheduler::run(std::optional<Duration> timeout) {
  const Stopwatch stopwatch;
  for (size_t sorted = 0; true;) {
    if (queue_.size() != sorted)
      std::ranges::stable_sort(queue_, {}, [](const Queued& one) { return std::pair(one.job.priority, one.weight); });
    for (; pool_.running() < width_ && !queue_.empty(); queue_.pop_back()) start(std::move(queue_.back()));
    on_progress(done_, done_ + pool_.running() + queue_.size());
    // An entry must not be evicted before its upload has had its turn.
    if (running_uploads_ == 0 && (queue_.empty() || !is_upload(queue_.back().job)) && cache_.gauge() > max_size_)
      keep_up(cache_, max_size_);
    if (pool_.running() == 0) return true;
    if (timeout && stopwatch.elapsed() > *timeout) return false;
    sorted = queue_.size();
    pool_.wait(std::min<Duration>(timeout.value_or(1h), 100ms));
  }
}

void Scheduler::start(Queued queued) {
  // A server that is down costs each try its whole timeout.
  if (is_upload(queued.job) && failed_uploads_.contains(queued.job.destination.remote)) return;
  running_uploads_ += is_upload(queued.job) ? 1 : 0;
  const Command command{{worker_path(), "job", queued.path}, variables_for(queued.job.environment, variables_)};
  const size_t missing = missing_folders(queued.job.environment);
  pool_.start(command, [this, queued = std::move(queued), missing](int status, const std::string& output) {
    ended(queued, status == 0                                         ? unpack<JobReport>(output)
                  : missing_folders(queued.job.environment) > missing ? JobReport{Result::again}
                                                                      : report_of_crash(queued, status));
  });
}

JobReport Scheduler::report_of_crash(const Queued& queued, int status) const {
  const std::string note = fmt::format("the worker ended with status {}", status);
  if (queued.done) return {Result::failed, note};
  if (was_stopped(status) || is_upload(queued.job)) return {Result::left, note};
  retire_job(queued.path, queued.status);
  if (std::holds_alternative<ProbeTask>(queued.job.task)) {
    cache_.try_write(Part::probes, queued.job.key, seal(ProbeResult{"the probe crashed"}));
  } else {
    Event event = queued.job.event();
    event.add_error("not stored: " + note);
    append_event(cache_, event);
  }
  return {Result::failed, note};
}

void Scheduler::ended(Queued queued, const JobReport& report) {
  if (report.result == Result::again) return queue_.push_back(std::move(queued));
  ++done_;
  if (report.result != Result::left) taken_.erase({queued.path, queued.status.st_ino});
  if (is_upload(queued.job)) {
    --running_uploads_;
    if (report.result == Result::left) failed_uploads_.try_emplace(queued.job.destination.remote, report.note);
  } else if (serves_spool_) {
    add_files(Part::uploads, false);
  }
  if (queued.done) queued.done(report);
}

}  // namespace clkiln
