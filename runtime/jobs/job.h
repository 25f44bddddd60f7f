// Work that no OpenCL call waits for. A job carries all that decides its result, so that it does not matter who runs
// it.
#pragma once

#include "runtime/cache/journal/journal.h"
#include "runtime/cache/store/entry.h"
#include "runtime/cache/store/plan.h"
#include "runtime/cache/store/probe_result.h"
#include "runtime/support/settings.h"

namespace clkiln {

/// Builds again where the binary would have cost the application more than the build, and stores the entry.
struct StoreTask {
  StoredRecipe stored;
  std::string device_name;
  CLKILN_FIELDS(stored, device_name)
};

/// Makes machine code for an entry that the driver has compiled, and whose binary is not that yet.
struct MachineCodeTask {
  Entry entry;
  Recipe recipe;
  std::string application;
  /// Empty in a job before version 3, which is skipped. The next hit asks for a new one.
  DeviceDescription device;
  CLKILN_FIELDS(entry, recipe, application, device)
};

/// Finds out whether a vendor's compiler can compile for a device in place of its driver.
struct ProbeTask {
  /// Empty in a job of version 1, whose device cannot be told. The next miss asks for a new probe.
  std::string device_identity;
  CLKILN_FIELDS(device_identity)
};

/// Signs the code of a use, or a plan, and sends it to the job's destination.
struct UploadTask {
  bool is_plan = false;
  /// It asks first whether the remote has as good an entry, and is skipped if so.
  bool unless_there = false;
  /// Its application may add further pieces, so it waits until that has ended or gone quiet.
  bool awaits_more = false;
  CLKILN_FIELDS(is_plan, unless_there, awaits_more)
};

/// Builds a recorded recipe on each installed device, or for each of some absent ones.
struct WarmTask {
  StoredRecipe stored;
  /// One without a description is known by its target alone.
  std::vector<ProbeResult> absent;
  /// An entry that was here already is uploaded too, unless the remote has it.
  bool fills_remote = false;
  CLKILN_FIELDS(stored, absent, fills_remote)
};

/// Compiles an entry again, and compares the two.
struct RebuildTask {
  CLKILN_FIELDS()
};

/// Builds for an application that is running, unless the entry is there or someone else is at it.
struct AheadTask {
  PlanStep step;
  std::vector<DeviceDescription> devices;
  std::string application;
  /// The run that may ask for it. Empty if a thread has asked already, and waits.
  std::string run;
  /// A rule keeps its application from the remote that the settings name.
  bool avoids_remote = false;
  /// The run of the thread that waits.
  std::string waiting_run;
  CLKILN_FIELDS(step, devices, application, run, avoids_remote, waiting_run)
};

/// Keeps the files that the driver needs when it starts.
struct StartTask {
  /// Where the application's driver has left them.
  std::string driver_cache;
  CLKILN_FIELDS(driver_cache)
};

/// Helps an application that waits for the code of these launches. See LaunchQueue.
struct LaunchTask {
  CacheKey entry;
  std::string device_identity;
  std::string options;
  std::vector<Strings> groups;
  CLKILN_FIELDS(entry, device_identity, options, groups)
};

using Task = std::variant<StoreTask, MachineCodeTask, ProbeTask, UploadTask, WarmTask, RebuildTask, AheadTask,
                          StartTask, LaunchTask>;

/// How the worker's process is to be set up.
struct Environment {
  /// The one driver that it is to see. Without one it inherits the scheduler's environment, and `variables` are added.
  std::string driver_library;
  /// As they were when the driver started, and at the build.
  Strings variables_at_start;
  Strings variables;
  /// The application's, which may be the only one on the machine.
  std::string loader;
  CLKILN_FIELDS(driver_library, variables_at_start, variables, loader)
};

/// Where the entries of a job are uploaded. No password, token or key is ever part of it, since jobs are files in the
/// cache.
struct Destination {
  /// Without secrets. Empty for nowhere.
  std::string remote;
  /// Only a process whose own settings name this remote can upload there.
  bool needs_secret = false;
  /// The paths of files.
  std::string signing_key;
  std::string authorities;
  Duration expiry{};
  RemoteLayout layout = RemoteLayout::subdirs;
  bool takes_sources = false;
  /// The paths of files.
  std::string certificate;
  std::string certificate_key;
  CLKILN_FIELDS(remote, needs_secret, signing_key, authorities, expiry, layout, takes_sources, certificate,
                certificate_key)
};

/// Higher ones start first.
enum class Priority : uint8_t { improvement, entry, brief };

/// The process that made a job.
struct Origin {
  std::string host;
  int32_t process = 0;
  std::string process_identity;
  /// The `clkiln run` that it was under, whose summary counts the job's errors.
  std::string run;
  CLKILN_FIELDS(host, process, process_identity, run)

  static Origin of_this_process();
  /// As far as this host can tell.
  bool has_ended() const;
};

inline constexpr std::string_view job_kind = "JOB ";
inline constexpr uint16_t job_version = 3;

struct Job {
  /// Of the entry that it is about, of a probe's result, or of the use or plan that it uploads.
  CacheKey key;
  Task task;
  Environment environment;
  Destination destination;
  Priority priority = Priority::entry;
  Origin origin;
  CLKILN_FIELDS(key, task, environment, destination, priority, origin)

  /// The event under which the journal is to have its work.
  Event event() const;
  /// A guess at how long it takes, next to others of its kind.
  size_t weight() const;
  /// It only moves bytes or waits, and so is not worth running at a low priority.
  bool is_light() const;
};

/// What became of a job.
struct JobReport {
  enum class Result : uint8_t {
    done,
    failed,
    skipped,
    /// Of a RebuildTask.
    differs,
    /// It stays in the spool, for another machine or another day.
    left
  };
  Result result = Result::done;
  std::string note;
  /// Of an AheadTask or a WarmTask, for each entry that it made: the key and the program's name.
  Strings keys;
  Strings labels;
  /// Of an upload that is left: the server did answer, so it may take others.
  bool may_pass = false;
  /// Of a WarmTask: the keys of the entries that it has found.
  Strings found_keys;
  CLKILN_FIELDS(result, note, keys, labels, may_pass, found_keys)
};

/// What a worker is asked to do: the job in a file of the spool, or else the one that comes with it.
/// Either way the environment comes with it, since a file lacks some values.
struct JobOrder {
  /// It is to run only when others leave a core free.
  bool yields = false;
  std::string path;
  uint64_t file_id = 0;
  Job job;
  CLKILN_FIELDS(yields, path, file_id, job)
};

/// A job of this process's, with the usual priority of its task.
Job make_job(CacheKey key, Task task, Environment environment, Destination destination);
/// This process as it is set up for `driver` now.
Environment environment_of(const Driver& driver);
Destination destination_of(const Settings& settings);
/// As a Destination names it.
std::string name_of_remote(const Settings& settings);

/// With its environment made storable.
std::string seal_job(Job job);
}  // namespace clkiln
