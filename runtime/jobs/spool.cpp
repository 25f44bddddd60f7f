#include "runtime/jobs/spool.h"

#include "runtime/cache/worker_process.h"
#include "runtime/jobs/job_environment.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/helper.h"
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

void Spool::add_upload(const CacheKey& key, UploadTask task) const {
  if (destination_.remote.empty()) return;
  Environment environment;
  assign(environment.variables, "SSL_CERT_FILE", destination_.authorities);
  // One that waits must not take the place of one that is due.
  const std::string name = file_name(task.awaits_more ? key + " later" : key);
  cache_.write(Part::uploads, name, seal_job(make_job(key, task, environment, destination_)));
  wake_finisher();
}

bool Spool::holds(const CacheKey& key) const {
  const auto status = status_of(cache_.path(Part::spool, file_name(key)));
  return status && status->is_ours();
}

bool Spool::resume(const CacheKey& key, const Driver& driver) const {
  if (!holds(key)) return false;
  wake_finisher(unstored_values_of(environment_of(driver)));
  return true;
}

File Spool::lock_of_finisher(const std::string& unstored_values) const {
  const std::string whose =
      digest(fmt::format("{} {}{}", this_user(), destination_.remote, unstored_values)).substr(0, 16);
  return cache_.try_lock(fmt::format("finisher-{}-{}", host_name(), whose));
}

void Spool::wake_finisher(const std::string& unstored_values) const {
  if (!wakes_finisher_) return;
  has_needed_finisher_ = true;
  const File lock = lock_of_finisher(unstored_values);
  if (!lock) return;
  lock.unlock();
  start_detached({{worker_path(), "finish", destination_.remote, unstored_values}, worker_environment(cache_)});
}

void Spool::finish_before_exit() const noexcept {
  try {
    if (!has_needed_finisher_ || !may_end_its_container()) return;
    if (list_folder(cache_.path(Part::spool)).empty() && list_folder(cache_.path(Part::uploads)).empty()) return;
    Helper flusher({{worker_path(), "flush"}, worker_environment(cache_)}, Helper::Kinship::detached);
    Patience patience{30s, 30s};
    flusher.ask("", patience);
  } catch (const std::exception&) {
    return;  // the jobs stay for the next run
  }
}

}  // namespace clkiln
