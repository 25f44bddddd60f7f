// The device that a check is about, and worker processes that see its driver alone.
#pragma once

#include "runtime/cache/key/identity.h"

namespace clkiln {

struct Subject {
  Device device;
  /// Among the devices_to_check of its platform.
  size_t index = 0;
  /// The environment from before any driver was loaded, with the loader's variables set for this one.
  Strings variables;
};

/// In a worker: the subject's device, and the one after it if there is one.
DeviceIds subject_devices(const Dispatch& cl, size_t index);

/// Those that `wanted` names, as choose_device takes it. Of equal devices, only the first.
std::vector<Subject> find_subjects(const std::string& cache_dir, const std::string& wanted, const Strings& variables);

/// The subject's variables, with a new home below `folder`, so that the driver's own cache is empty. The driver's
/// scratch files go to `folder`/scratch.
Strings isolated_variables(const Subject& subject, const std::string& folder);

struct WorkerRun {
  int status = 0;
  std::string report;
  std::string errors;
};
/// Runs the worker with `arguments`, and then the path of a file for its report. Drivers write to standard output.
WorkerRun run_worker(Strings arguments, const Strings& variables, const std::string& folder);

}  // namespace clkiln
