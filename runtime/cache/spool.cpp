#include "runtime/cache/spool.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>

#include "runtime/support/envelope.h"
#include "runtime/support/libraries.h"
#include "runtime/support/process.h"
#include "runtime/support/system.h"

namespace clkiln {

std::string job_path(const CacheFolder& cache, const std::string& key) { return cache.path("spool", key); }

Job make_job(const Entry& entry, const Recipe& recipe, const Driver& driver, Job::Task task) {
  return {entry,
          recipe,
          driver.library,
          driver.variables_at_start,
          setup_variables(*driver.row, environment()),
          host_name(),
          getpid(),
          process_identity(getpid()),
          {},
          task};
}

void spool_job(const CacheFolder& cache, const Job& job) {
  cache.write(job_path(cache, job.entry.key), seal(job));
  wake_finisher(cache);
}

// The quiet period is counted from the file's time, so moving that back ends it.
constexpr int64_t quiet_period = seconds(30);

void mark_job_due(const CacheFolder& cache, const std::string& key) {
  const timespec earlier{(now_microseconds() - quiet_period) / seconds(1) - 1, 0};
  const std::array times{earlier, earlier};
  utimensat(AT_FDCWD, job_path(cache, key).c_str(), times.data(), 0);
}

bool is_due(const Job& job, int64_t modified) {
  return job.task == Job::Task::probe || job.task == Job::Task::add_launch_code ||
         now_microseconds() - modified > quiet_period ||
         (job.host == host_name() && process_identity(job.process) != job.process_identity);
}

std::string finisher_lock_name() { return "finisher-" + host_name(); }

void wake_finisher(const CacheFolder& cache) {
  const File lock = cache.lock(finisher_lock_name(), false);
  if (!lock) return;
  flock(lock.descriptor(), LOCK_UN);  // closing is not enough if another thread has just forked
  start_detached({{worker_path(), "finish"}, worker_environment(cache)});
}

std::string worker_path() {
  static const std::string& path = *new std::string(own_prefix() + "/libexec/clkiln-worker");
  return path;
}

Strings worker_environment(const CacheFolder& cache) {
  Strings variables = environment();
  for (const char* name : {"OPENCL_LAYERS", "LD_PRELOAD", "LD_AUDIT"}) assign(variables, name, "");
  assign(variables, "CLKILN_CACHE_DIR", cache.root());
  return variables;
}

Strings driver_environment(const CacheFolder& cache, const Job& job) {
  Strings variables = job.variables;
  // Those that change code are as they were when the driver started, and the rest as they were at the build.
  if (const DriverRow* row = find_driver_row(name_of(job.driver_library))) {
    for (const std::string& entry : code_variables(*row, job.variables)) std::erase(variables, entry);
    for (const std::string& entry : code_variables(*row, job.variables_at_start)) variables.push_back(entry);
  }
  for (const std::string& entry : worker_environment(cache)) {
    if (matches_any("CLKILN_* XDG_CONFIG_HOME SSL_CERT_FILE *_proxy *_PROXY *SAN_OPTIONS", variable_name(entry)))
      variables.push_back(entry);
  }
  select_driver(variables, job.driver_library);
  return variables;
}

void select_driver(Strings& variables, const std::string& library) {
  assign(variables, "OCL_ICD_VENDORS", library);    // ocl-icd's way
  assign(variables, "OCL_ICD_FILENAMES", library);  // the Khronos loader's
}

}  // namespace clkiln
