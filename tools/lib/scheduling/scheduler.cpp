#include "tools/lib/scheduling/scheduler.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "runtime/cache/ownership.h"
#include "runtime/cache/store/probe_result.h"
#include "runtime/cache/store/store.h"
#include "runtime/cache/worker_process.h"
#include "runtime/jobs/job_environment.h"
#include "runtime/jobs/spool.h"
#include "runtime/support/envelope.h"
#include "runtime/support/os/system.h"
#include "tools/lib/upkeep/upkeep.h"

namespace clkiln {
namespace {

using Result = JobReport::Result;

bool is_upload(const Job& job) { return std::holds_alternative<UploadTask>(job.task); }
bool is_machine_code(const Job& job) { return std::holds_alternative<MachineCodeTask>(job.task); }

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
  } catch (const NewerFormat&) {
    return std::nullopt;
  } catch (const Error&) {
    if (is_our_file(Part::spool, path)) retire_job(path, status);
    return std::nullopt;
  }
}

}  // namespace

bool may_change_cache(const Settings& settings) {
  return settings.stores() && access(settings.cache_dir.c_str(), W_OK) == 0;
}

Scheduler::Scheduler(const Settings& settings, unsigned width, bool yields)
    : cache_(settings.cache_dir),
      max_size_(may_change_cache(settings) ? settings.max_size : UINT64_MAX),
      width_(width),
      yields_(yields),
      variables_(worker_environment(cache_)) {}

void Scheduler::add(const Job& job, Done done) {
  queue_.push_back({job, "", {}, std::move(done)});
  sorted_ = false;
}

void Scheduler::add_spool() {
  serves_spool_ = true;
  add_files(Part::spool);
  add_files(Part::uploads);  // second, since a job spools its upload before it goes
}

bool Scheduler::add_due_jobs(const std::string& remote) {
  serves_spool_ = true;
  only_remote_ = remote;
  const size_t waiting = add_files(Part::spool);
  add_files(Part::uploads);
  return waiting > 0;
}

size_t Scheduler::add_files(Part part) {
  size_t waiting = 0;
  for (const std::string& name : list_folder(cache_.path(part))) {
    const std::string path = cache_.path(part, name);
    const auto status = is_key(name) ? status_of(path) : std::nullopt;
    // Another user's job would run with our rights, and without that user's files.
    if (!status || status->st_uid != geteuid() || taken_.contains({path, status->st_ino})) continue;
    std::optional<Job> job = read_job(path, *status);
    if (!job || (is_upload(*job) && only_remote_ && job->destination.remote != *only_remote_)) continue;
    if (job->origin.host != host_name() && !is_upload(*job) && !has_had_its_chance(*job, modified_at(*status)))
      continue;
    std::optional<Environment> environment = with_values_from(variables_, job->environment);
    if (!environment) continue;
    job->environment = std::move(*environment);
    const bool postponed = postponed_.contains({path, status->st_ino}) && !job->origin.has_ended();
    if (postponed || (only_remote_ && !is_due(*job, modified_at(*status)))) {
      ++waiting;
      continue;
    }
    taken_.insert({path, status->st_ino});
    queue_.push_back({std::move(*job), path, *status});
    sorted_ = false;
  }
  return waiting;
}

void Scheduler::start_guess(const Job& job, const std::string& run, const Done& done) {
  const auto ticket = std::make_shared<HelperPool::Ticket>();
  *ticket =
      start({job, "", {}, [this, ticket, done](const JobReport& report) { guesses_.erase(*ticket), done(report); }});
  guesses_[*ticket] = run;
}

void Scheduler::cancel_guesses(const std::string& run) {
  std::erase_if(guesses_, [&](const auto& guess) { return guess.second == run && (pool_.cancel(guess.first), true); });
}

void Scheduler::dismiss_idle(const Environment& environment, const Destination& destination) {
  pool_.end_idle(kind_of_worker(environment, destination));
}

bool Scheduler::may_start(const Queued& queued) const {
  // Each such worker makes two contexts on the GPU, and that takes seconds when many do it at once.
  if (is_machine_code(queued.job) && running_machine_code_ >= 2) return false;
  return pool_.busy() - guesses_.size() < width_ && (guesses_.empty() || queued.job.priority != Priority::improvement);
}

void Scheduler::advance(Duration patience, int also) {
  if (!std::exchange(sorted_, true))
    std::ranges::stable_sort(queue_, {}, [](const Queued& one) { return std::pair(one.job.priority, one.weight); });
  for (; !queue_.empty() && may_start(queue_.back()); queue_.pop_back()) {
    // A server that is down costs each try its whole timeout.
    const Job& job = queue_.back().job;
    if (!is_upload(job) || !failed_uploads_.contains(job.destination.remote)) start(std::move(queue_.back()));
  }
  on_progress(done_, done_ + pool_.busy() + queue_.size());
  // An entry must not be evicted before its upload has had its turn.
  if (running_uploads_ == 0 && (queue_.empty() || !is_upload(queue_.back().job)) && cache_.gauge() > max_size_)
    keep_up(cache_, max_size_);
  if (pool_.busy() > 0 || also >= 0 || only_remote_) pool_.wait(patience, also);
}

bool Scheduler::run(std::optional<Duration> timeout) {
  const Stopwatch stopwatch;
  while (has_jobs()) {
    advance(std::min<Duration>(timeout.value_or(1h), 100ms));
    if (timeout && stopwatch.elapsed() > *timeout && has_jobs()) return false;
  }
  advance(0s);
  return true;
}

HelperPool::Ticket Scheduler::start(Queued queued) {
  const Job& job = queued.job;
  running_uploads_ += is_upload(job) ? 1 : 0;
  running_machine_code_ += is_machine_code(job) ? 1 : 0;
  // A probe changes its process.
  const bool alone = std::holds_alternative<ProbeTask>(job.task);
  const std::string kind = alone ? job.key : kind_of_worker(job.environment, job.destination);
  const Command command = worker_for(job.environment, variables_);
  const std::string order = pack(
      queued.path.empty() ? JobOrder{.yields = yields_, .job = job}
                          : JobOrder{yields_, queued.path, queued.status.st_ino, {.environment = job.environment}});
  const size_t missing = missing_folders(job.environment);
  const auto done = [this, queued = std::move(queued), missing, alone](const HelperPool::Answer& answer) {
    const JobReport report = answer.reply ? unpack<JobReport>(*answer.reply)
                             : missing_folders(queued.job.environment) > missing
                                 ? JobReport{Result::again}
                                 : report_of_crash(queued, answer.status);
    ended(queued, report);
    return !alone && report.result != Result::again && report.result != Result::later;
  };
  return pool_.ask(kind, command, order, done, width_ + guesses_.size() + 1);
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

void Scheduler::add_successors(const Queued& queued) {
  const auto status = queued.path.empty() ? std::nullopt : status_of(queued.path);
  if (status && status->st_ino != queued.status.st_ino) add_files(Part::spool);
}

void Scheduler::ended(Queued queued, const JobReport& report) {
  sorted_ = false;
  running_machine_code_ -= is_machine_code(queued.job) ? 1 : 0;
  if (report.result == Result::again && !std::holds_alternative<AheadTask>(queued.job.task))
    return queue_.push_back(std::move(queued));
  ++done_;
  if (report.result != Result::left) taken_.erase({queued.path, queued.status.st_ino});
  if (report.result == Result::later) postponed_.insert({queued.path, queued.status.st_ino});
  if (is_upload(queued.job)) {
    --running_uploads_;
    if (report.result == Result::failed && !queued.done)
      warn(fmt::format("{} has refused {}, which is not tried again: {}", queued.job.destination.remote,
                       queued.job.key.substr(0, 16), report.note));
    if (report.result == Result::left) failed_uploads_.try_emplace(queued.job.destination.remote, report.note);
  } else if (serves_spool_) {
    if (!only_remote_) add_successors(queued);
    add_files(Part::uploads);
  }
  if (queued.done) queued.done(report);
}

}  // namespace clkiln
