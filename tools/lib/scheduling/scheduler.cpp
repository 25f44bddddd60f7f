#include "tools/lib/scheduling/scheduler.h"

#include <algorithm>

#include "runtime/cache/ownership.h"
#include "runtime/cache/store/store.h"
#include "runtime/cache/worker_process.h"
#include "runtime/jobs/job_environment.h"
#include "runtime/jobs/spool.h"
#include "runtime/support/envelope.h"
#include "runtime/support/os/resources.h"
#include "runtime/support/os/streams.h"
#include "runtime/support/os/system.h"
#include "tools/lib/scheduling/spooled_jobs.h"
#include "tools/lib/upkeep/opening_jobs.h"
#include "tools/lib/upkeep/upkeep.h"

namespace clkiln {
namespace {

using Result = JobReport::Result;

constexpr Duration longest_idle = 3s;
/// Compilers leak.
constexpr size_t most_jobs_of_a_worker = 64;
/// After so many, a remote gets no further uploads from this scheduler.
constexpr int most_failures_in_a_row = 3;

template <typename SomeTask>
bool is_a(const Job& job) {
  return std::holds_alternative<SomeTask>(job.task);
}

/// Removes the file if it is damaged, but not if it is a newer release's, or just cannot be read now.
std::optional<Job> read_job(const std::string& path, const FileStatus& status) {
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

bool may_change_cache(const Settings& settings) { return settings.stores() && may_write(settings.cache_dir); }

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
  const size_t waiting_jobs = add_files(Part::spool);
  const size_t waiting_uploads = add_files(Part::uploads);
  return waiting_jobs + waiting_uploads > 0;
}

std::optional<Job> Scheduler::job_to_take(const std::string& path, const FileStatus& status) const {
  // Another user's job would run with our rights, and without that user's files.
  if (!status.is_ours() || taken_.contains({path, status.version()})) return std::nullopt;
  std::optional<Job> job = read_job(path, status);
  if (!job) return std::nullopt;
  if (is_a<UploadTask>(*job)) {
    if (only_remote_ && job->destination.remote != *only_remote_) return std::nullopt;
  } else if (job->origin.host != host_name() && !has_had_its_chance(*job, status.modified_at)) {
    return std::nullopt;
  }
  std::optional<Environment> environment = with_values_from(variables_, job->environment);
  if (!environment) return std::nullopt;
  job->environment = std::move(*environment);
  return job;
}

size_t Scheduler::add_files(Part part) {
  size_t waiting = 0;
  for (const std::string& name : list_folder(cache_.path(part))) {
    const std::string path = cache_.path(part, name);
    const auto status = is_key(name) ? status_of(path) : std::nullopt;
    std::optional<Job> job = status ? job_to_take(path, *status) : std::nullopt;
    if (!job) continue;
    if (only_remote_ && !is_due(*job, status->modified_at)) {
      ++waiting;
      continue;
    }
    taken_.insert({path, status->version()});
    queue_.push_back({std::move(*job), path, *status});
    // The worker reads the file again, and thousands of sources must not wait in memory.
    std::visit([](auto& task) { task = {}; }, queue_.back().job.task);
    sorted_ = false;
  }
  return waiting;
}

void Scheduler::start_guess(const Job& job, const std::string& run, const Done& done) {
  start({job, "", {}, done, run});
}

void Scheduler::cancel_guesses(const std::string& run) {
  const auto is_for_run = [&](const Running& one) { return one.queued.run == run; };
  for (Running& one : running_) {
    if (is_for_run(one)) one.worker->stop();
  }
  running_.remove_if(is_for_run);
}

template <typename SomeTask>
size_t Scheduler::count_running() const {
  return std::ranges::count_if(running_, [](const Running& one) { return is_a<SomeTask>(one.queued.job); });
}

size_t Scheduler::running_guesses() const { return count_running<AheadTask>(); }

bool Scheduler::may_start(const Job& job) const {
  if (is_a<AheadTask>(job)) {
    const size_t busy = std::ranges::count(running_, false, &Running::waits);
    return busy < width_ && (running_.size() < width_ || compilers_that_memory_holds(available_resources()) > width_);
  }
  const size_t guesses = running_guesses();
  if (guesses > 0 && job.priority == Priority::improvement) return false;
  return running_.size() - guesses < width_;
}

void Scheduler::start_what_fits() {
  if (!sorted_)
    std::ranges::stable_sort(queue_, {}, [](const Queued& one) { return std::pair(one.job.priority, one.weight); });
  sorted_ = true;
  while (!queue_.empty() && may_start(queue_.back().job)) {
    Queued next = std::move(queue_.back());
    queue_.pop_back();
    // A server that is down costs each try its whole timeout.
    const bool is_in_vain =
        is_a<UploadTask>(next.job) && failures_in_a_row_[next.job.destination.remote] >= most_failures_in_a_row;
    if (!is_in_vain) start(std::move(next));
  }
}

void Scheduler::keep_within_size() {
  // An entry must not be evicted before its upload has had its turn.
  const bool has_uploads = count_running<UploadTask>() > 0 || (!queue_.empty() && is_a<UploadTask>(queue_.back().job));
  if (!has_uploads && cache_.gauge() > max_size_) keep_up(cache_, max_size_);
}

void Scheduler::advance(Duration patience, int also) {
  start_what_fits();
  on_progress(done_, done_ + running_.size() + queue_.size());
  keep_within_size();
  if (!running_.empty() || also >= 0 || only_remote_) wait_for_reports(patience, also);
}

bool Scheduler::run_for(std::optional<Duration> timeout) {
  const Stopwatch stopwatch;
  while (has_jobs()) {
    advance(std::min<Duration>(timeout.value_or(1h), 100ms));
    if (timeout && stopwatch.elapsed() > *timeout && has_jobs()) return false;
  }
  advance(0s);
  return true;
}

void Scheduler::run() { std::ignore = run_for(std::nullopt); }

void Scheduler::start(Queued queued) {
  const Job& job = queued.job;
  const bool yields = yields_ && !job.is_light();
  std::string kind = kind_of_worker(job.environment, job.destination, yields);
  std::unique_ptr<Helper> worker = idle_workers_.take(kind);
  if (!worker) {
    const size_t most_workers = width_ + running_guesses() + 1;
    idle_workers_.keep_fewer_than(most_workers - running_.size());
    worker = std::make_unique<Helper>(worker_for(job.environment, variables_), Helper::Kinship::child);
  }
  JobOrder order{yields, queued.path, queued.status.id.second};
  order.job = queued.path.empty() ? job : Job{.environment = job.environment};
  worker->send(pack(order));
  running_.push_back({std::move(queued), std::move(worker), std::move(kind)});
}

void Scheduler::wait_for_reports(Duration patience, int also) {
  idle_workers_.stop_those_idle_for(longest_idle);
  const auto descriptor_of = [](const Running& one) { return one.worker->descriptor(); };
  std::vector<int> descriptors{also};
  std::ranges::transform(running_, std::back_inserter(descriptors), descriptor_of);
  for (const int descriptor : wait_until_readable(descriptors, patience)) {
    const auto found = std::ranges::find(running_, descriptor, descriptor_of);
    if (found == running_.end()) continue;
    if (found->worker->take_progress()) {
      found->waits = is_a<AheadTask>(found->queued.job);
      continue;
    }
    Running running = std::move(*found);
    running_.erase(found);
    const JobReport report = take_report(running);
    ended(running.queued, report);
  }
}

JobReport Scheduler::take_report(Running& running) {
  const std::optional<std::string> reply = running.worker->receive();
  if (!reply) return report_of_crash(running.queued, running.worker->stop());
  auto report = unpack<JobReport>(*reply);
  if (running.worker->requests_so_far() == most_jobs_of_a_worker)
    running.worker->stop();
  else
    idle_workers_.put_back(running.kind_of_worker, std::move(running.worker));
  return report;
}

JobReport Scheduler::report_of_crash(const Queued& queued, int status) const {
  const std::string note = fmt::format("the worker ended with status {}", status);
  if (queued.done) return {Result::failed, note};
  if (was_stopped(status) || is_a<UploadTask>(queued.job)) return {Result::left, note};
  retire_job(queued.path, queued.status);
  Event event = queued.event;
  event.add_error("not stored: " + note);
  append_event(cache_, event);
  return {Result::failed, note};
}

void Scheduler::upload_ended(const Queued& queued, const JobReport& report) {
  const std::string& remote = queued.job.destination.remote;
  if (report.result == Result::failed && !queued.done)
    warn(fmt::format("{} has refused {}, which is not tried again: {}", remote, queued.job.key.substr(0, 16),
                     report.note));
  if (report.result != Result::left) {
    failures_in_a_row_[remote] = 0;
    return;
  }
  failed_uploads_.try_emplace(remote, report.note);
  failures_in_a_row_[remote] += report.may_pass ? 1 : most_failures_in_a_row;
}

void Scheduler::ended(const Queued& queued, const JobReport& report) {
  ++done_;
  if (!exists(queued.path)) taken_.erase({queued.path, queued.status.version()});
  if (is_a<UploadTask>(queued.job)) {
    upload_ended(queued, report);
  } else if (serves_spool_) {
    add_files(Part::uploads);
  }
  if (queued.done) queued.done(report);
}

}  // namespace clkiln
