// The one scheduler, behind the finisher, `flush`, `run`, `warm` and `verify`. Jobs run in worker processes, the
// highest priority first, and of equals the longest, so that the cores finish together. A worker serves many jobs of
// one environment, since opening a driver can take a second.
#pragma once

#include <map>
#include <set>

#include "runtime/jobs/job.h"
#include "runtime/support/helper_pool.h"

namespace clkiln {

class Scheduler {
 public:
  using Done = std::function<void(const JobReport&)>;

  /// Workers inherit the environment of this moment, so make it before a driver is loaded, which may add to that.
  /// With `yields`, those that compile run only on cores that others leave free.
  Scheduler(const Settings& settings, unsigned width, bool yields = false);

  /// For a job that is not in the spool, and ends with this process.
  void add(const Job& job, Done done);
  /// The uploads that a job leaves start before any further job, so that being killed loses little.
  void upload_as_jobs_end() { serves_spool_ = true; }
  /// Adds this user's jobs in the spool, due or not, and all uploads. It leaves those that another host is at.
  void add_spool();
  /// Adds the jobs that are due, and the uploads to `remote`. Returns whether others will become due.
  [[nodiscard]] bool add_due_jobs(const std::string& remote);
  bool has_jobs() const { return !queue_.empty() || !running_.empty(); }

  /// Starts a guess at once, beside the other jobs. While any runs, no improvement of an entry starts.
  void start_guess(const Job& job, const std::string& run, const Done& done);
  void cancel_guesses(const std::string& run);
  size_t running_guesses() const;

  /// Starts what can start, and keeps the cache within its size. Then waits for `patience`, for a job to end, or until
  /// `also` can be read.
  void advance(Duration patience, int also = -1);
  /// Runs all jobs, and those that they cause. Returns false if `timeout` ran out.
  [[nodiscard]] bool run_for(std::optional<Duration> timeout);
  void run();
  /// For each remote that an upload did not reach, why not.
  const std::map<std::string, std::string>& failed_uploads() const { return failed_uploads_; }

  /// Called again and again while it runs.
  std::function<void(size_t done, size_t total)> on_progress = [](size_t, size_t) {};

 private:
  struct Queued {
    Job job;
    /// Empty for a job that is not in the spool, which has `done` instead.
    std::string path;
    FileStatus status;
    Done done;
    /// For a guess, the run that it is for.
    std::string run;
    size_t weight = job.weight();
    Event event = job.event();
  };
  struct Running {
    Queued queued;
    std::unique_ptr<Helper> worker;
    std::string kind_of_worker;
    /// A guess has compiled, and needs no core while it waits for its probe.
    bool waits = false;
  };
  /// Its path and version: a file that is replaced holds another job.
  using JobFile = std::pair<std::string, std::string>;

  /// Returns how many were left out because they are not due.
  size_t add_files(Part part);
  /// Nothing for a job that is not this scheduler's to run.
  std::optional<Job> job_to_take(const std::string& path, const FileStatus& status) const;
  template <typename SomeTask>
  size_t count_running() const;
  bool may_start(const Job& job) const;
  void start_what_fits();
  void start(Queued queued);
  void wait_for_reports(Duration patience, int also);
  JobReport take_report(Running& running);
  JobReport report_of_crash(const Queued& queued, int status) const;
  void ended(const Queued& queued, const JobReport& report);
  void upload_ended(const Queued& queued, const JobReport& report);
  void keep_within_size();

  const CacheFolder cache_;
  /// No limit, for a cache that is not ours to change.
  const uint64_t max_size_;
  const unsigned width_;
  const bool yields_;
  const Strings variables_;
  /// If set, the only remote whose uploads are taken, and jobs wait until they are due.
  std::optional<std::string> only_remote_;
  bool serves_spool_ = false;
  /// The next to start is the last.
  std::vector<Queued> queue_;
  bool sorted_ = true;
  std::list<Running> running_;
  HelperPool idle_workers_;
  /// No file is taken twice, even if its job has ended and it cannot be removed.
  std::set<JobFile> taken_;
  std::map<std::string, std::string> failed_uploads_;
  /// For each remote, how many uploads in a row have failed.
  std::map<std::string, int> failures_in_a_row_;

  size_t done_ = 0;
};

/// Whether the settings and the folder's rights let us add to the cache, and evict from it.
bool may_change_cache(const Settings& settings);

}  // namespace clkiln
