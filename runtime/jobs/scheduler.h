// The one scheduler, behind the finisher, `flush`, `run`, `warm` and `verify`. Each job runs in a worker process of its
// own, the highest priority first, and of equals the longest, so that the cores finish together.
#pragma once

#include <set>

#include "runtime/jobs/job.h"
#include "runtime/support/process_pool.h"

namespace clkiln {

class Scheduler {
 public:
  using Done = std::function<void(const JobReport&)>;

  /// Workers inherit the environment of this moment, so make it before a driver is loaded, which may add to that.
  Scheduler(const Settings& settings, unsigned width);

  /// For a job that is not in the spool, and ends with this process.
  void add(const Job& job, Done done);
  /// Adds this user's jobs in the spool, due or not, and all uploads. It leaves those that another host is at.
  void add_spool();
  /// Adds the jobs that are due, and the uploads to `remote`. Returns whether others will become due.
  bool add_due_jobs(const std::string& remote);
  bool has_jobs() const { return !queue_.empty(); }

  /// Runs the jobs, and the uploads that they cause, and meanwhile keeps the cache within its size. Returns false if
  /// `timeout` ran out, and leaves what is running to go on.
  bool run(std::optional<Duration> timeout = std::nullopt);
  /// For each remote that an upload did not reach, why not.
  const std::map<std::string, std::string>& failed_uploads() const { return failed_uploads_; }

  /// Called again and again while it runs.
  std::function<void(size_t done, size_t total)> on_progress = [](size_t, size_t) {};

 private:
  struct Queued {
    Job job;
    std::string path;
    struct stat status;
    /// Only for a job that is not in the spool.
    Done done;
    size_t weight = job.weight();
  };

  /// Returns how many were left out because they are not due.
  size_t add_files(Part part, bool only_due);
  void start(Queued queued);
  void ended(Queued queued, const JobReport& report);
  JobReport report_of_crash(const Queued& queued, int status) const;

  const CacheFolder cache_;
  /// No limit, for a cache that is not ours to change.
  const uint64_t max_size_;
  const unsigned width_;
  const Strings variables_;
  /// If set, the only remote whose uploads are taken.
  std::optional<std::string> only_remote_;
  bool serves_spool_ = false;
  std::optional<TemporaryFolder> folder_;
  /// The next to start is the last.
  std::vector<Queued> queue_;
  ProcessPool pool_;
  /// The files of jobs that are queued or running, or were left.
  std::set<std::pair<std::string, ino_t>> taken_;
  std::map<std::string, std::string> failed_uploads_;
  size_t done_ = 0;
  size_t running_uploads_ = 0;
};

}  // namespace clkiln
