// Who would compile: the exact build of a driver, and a device's answers that can affect code.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "runtime/model/driver_table.h"
#include "runtime/model/targets.h"
#include "runtime/support/opencl.h"

namespace clkiln {

struct Driver {
  const DriverRow* row = &unknown_driver_row();
  bool known = false;
  std::string library;
  /// A digest of the builds of the library and of its compiler. Version strings miss updates.
  std::string build;
  /// The files that `build` stands for.
  Strings files;
  /// Why `build` could not be told, if it could not.
  std::string trouble;
  /// The environment as the driver found it when it started.
  Strings variables_at_start;
};

struct Device {
  cl_device_id id = nullptr;
  std::shared_ptr<const Driver> driver;
  std::string name;
  /// The same for equal devices in different machines.
  std::string identity;
};
using Devices = std::vector<Device>;

DeviceIds ids_of(const Devices& devices);

/// Identifies devices, and each driver once.
class Identities {
 public:
  /// Hashes of files that have no build id are remembered under `cache_dir`, if it is not empty.
  Identities(const Dispatch& cl, std::string cache_dir);
  Device identify(cl_device_id device);
  Devices identify(const DeviceIds& devices);
  /// A device that need not exist, whose driver is IGC alone.
  Device identify(const Target& target) const;
  std::mutex& mutex() { return mutex_; }

 private:
  std::shared_ptr<const Driver> driver_of(cl_platform_id platform);

  const Dispatch& cl_;
  const std::string cache_dir_;
  const Strings variables_at_start_;
  const int64_t started_at_;
  std::mutex mutex_;
  std::map<cl_platform_id, std::shared_ptr<const Driver>> drivers_;
};

/// The `NAME=value` strings among `variables` that can change this driver's code, sorted.
Strings code_variables(const DriverRow& row, const Strings& variables);
/// Whether the key holds this variable, or the driver's row names it as harmless, in a process with `variables`.
bool is_known_variable(const DriverRow& row, const std::string& name, Strings variables);
/// Those that another process needs in order to be set up the same way.
Strings setup_variables(const DriverRow& row, const Strings& variables);

}  // namespace clkiln
