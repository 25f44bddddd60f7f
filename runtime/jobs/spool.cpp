#include "runtime/jobs/spool.h"

#include "runtime/cache/worker_process.h"
#include "runtime/jobs/job_environment.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/process.h"
#include "runtime/support/os/system.h"

namespace clkiln {

std::string Spool::file_name(const CacheKey& key) const {
  return destination_.remote.empty() ? key : digest(key + destination_.remote);
}

void Spool::add(const CacheKey& key, Task task, const Driver& driver) const {
  const Environment environment = environment_of(driver);
  cache_.write(Part::spool, file_name(key), seal_job(make_job(key, std::move(task), environment, destination_)));
  wake_finisher(unstored_values_of(environment));
}

void Spool::follow_with(const Job& job, Task task) const {
  Job next = make_job(job.key, std::move(task), job.environment, destination_);
  next.origin = job.origin;
  cache_.write(Part::spool, file_name(job.key), seal_job(std::move(next)));
}

void Spool::add_upload(const CacheKey& key, UploadTask task) const {
  if (destination_.remote.empty()) return;
  Environment environment;
  assign(environment.variables, "SSL_CERT_FILE", destination_.authorities);
  cache_.write(Part::uploads, file_name(key), seal_job(make_job(key, task, environment, destination_)));
  wake_finisher();
}

bool Spool::holds(const CacheKey& key) const {
  const auto status = status_of(cache_.path(Part::spool, file_name(key)));
  return status && status->is_ours();
}

void Spool::mark_due(const CacheKey& key) const {
  set_modified_at(cache_.path(Part::spool, file_name(key)), now() - quiet_period - 1s);
}

File Spool::lock_of_finisher(const std::string& unstored_values) const {
  const std::string whose =
      digest(fmt::format("{} {}{}", this_user(), destination_.remote, unstored_values)).substr(0, 16);
  return cache_.try_lock(fmt::format("finisher-{}-{}", host_name(), whose));
}

void Spool::wake_finisher(const std::string& unstored_values) const {
  const File lock = wakes_finisher_ ? lock_of_finisher(unstored_values) : File();
  if (!lock) return;
  lock.unlock();
  start_detached({{worker_path(), "finish", destination_.remote, unstored_values}, worker_environment(cache_)});
}

}  // namespace clkiln
