// Builds whose binaries are too costly to ask for in the application, waiting for the finisher.
#pragma once

#include "runtime/cache/entry.h"
#include "runtime/cache/folder.h"

namespace clkiln {

struct Job {
  static constexpr std::string_view kind = "JOB ";

  /// All but the binary.
  Entry entry;
  Recipe recipe;
  std::string driver_library;
  Strings variables_at_start;
  Strings variables;
  std::string host;
  int32_t process = 0;
  std::string process_identity;
  /// For a link, the very objects that were linked. Compiling them again would give others, with other random names.
  Strings objects;
  /// A probe has of the entry only the key and the device.
  enum class Task : uint8_t { store, probe, add_launch_code, add_machine_code };
  Task task = Task::store;
  /// The folder of the driver's own cache, for add_launch_code.
  std::string driver_cache;
  CLKILN_FIELDS(entry, recipe, driver_library, variables_at_start, variables, host, process, process_identity, objects,
                task, driver_cache)
};

/// A job that describes this process.
Job make_job(const Entry& entry, const Recipe& recipe, const Driver& driver, Job::Task task = Job::Task::store);
/// Replaces any other job for that key, and wakes the finisher.
void spool_job(const CacheFolder& cache, const Job& job);
/// The application has released the program, so it will launch no further kernels from it.
void mark_job_due(const CacheFolder& cache, const std::string& key);
/// Whether the application has had its chance to launch the kernels. `modified` is the time of the job's file.
bool is_due(const Job& job, int64_t modified);
std::string job_path(const CacheFolder& cache, const std::string& key);

/// The lock that this host's finisher holds while it lives.
std::string finisher_lock_name();
/// Starts this host's finisher, unless it is running.
void wake_finisher(const CacheFolder& cache);
std::string worker_path();
/// This process's environment, less what would load the layer or another tool into the worker.
Strings worker_environment(const CacheFolder& cache);

/// The environment in which a worker finds only the driver of `job`, set up as it was in the application.
Strings driver_environment(const CacheFolder& cache, const Job& job);
/// Makes the loader open this driver alone.
void select_driver(Strings& variables, const std::string& library);

}  // namespace clkiln
