// Who would compile: the exact build of a driver, and a device's answers that can affect code.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "runtime/cache/key/headers/discovery.h"
#include "runtime/cache/key/settings_seen.h"
#include "runtime/drivers/driver_list.h"
#include "runtime/drivers/variables.h"
#include "runtime/model/target.h"
#include "runtime/support/opencl.h"
#include "runtime/support/os/fork_safety.h"

namespace clkiln {

struct Driver {
  const DriverRow* row = &unknown_driver_row();
  /// It has a row, and that is on.
  bool known = false;
  std::string library;
  /// A digest of the library, its compiler and their built-in functions. Version strings miss updates.
  std::string build;
  /// The files that `build` stands for.
  Strings files;
  /// Why `build` could not be told, if it could not.
  std::string trouble;
  /// The environment as the driver found it when it started.
  Strings variables_at_start;
  SearchRules search;
  /// As it calls itself.
  std::string version;
  /// For an untried row, the name of the file under `proofs` that turns it on.
  std::string proof_name;
  /// Where hashes of its files are remembered.
  std::string cache_dir;
  /// See DriverRow::adapted_applications.
  bool adapts_to_this_application = false;
  /// It is on another machine, for which we make entries.
  bool elsewhere = false;

  /// The loader through which this process has it.
  std::string loader;

  /// Its process's environment.
  Strings variables_now() const;
};

struct Device {
  cl_device_id id = nullptr;
  std::shared_ptr<const Driver> driver;
  std::string name;
  /// The same for equal devices in different machines.
  std::string identity;
};
using Devices = std::vector<Device>;

/// The paths of the programs that `driver` may run on IL.
Strings il_programs_of(const Driver& driver);
/// Of that program and of its compiler's libraries. Throws Bypass for a script, which may run anything.
std::string build_of_program(const std::string& path, const Driver& driver);

DeviceIds ids_of(const Devices& devices);
Strings names_of(const Devices& devices);

/// Identifies devices, and each driver once.
class Identities {
 public:
  /// Hashes of files that have no build id are remembered under `cache_dir`, if it is not empty.
  Identities(const Dispatch& cl, std::string cache_dir);
  /// Call it before any device is identified.
  void set_loader(std::string path) { loader_ = std::move(path); }

  Device identify(cl_device_id device);
  Devices identify(const DeviceIds& devices);
  const DriverRow& row_of(cl_device_id device);
  /// A device that need not exist, whose driver is a vendor's compiler alone.
  Device identify(const Target& target) const;
  /// Whether the driver would take its settings as they are now. It may have read them only once, so this must be asked
  /// before each call in which it can do that.
  [[nodiscard]] bool settings_still_count(cl_device_id device);

 private:
  std::shared_ptr<const Driver> driver_of(cl_device_id device);
  std::string build_for_gpus(const Driver& driver);
  void take_proof(Driver& driver) const;

  const Dispatch& cl_;
  const std::string cache_dir_;
  const Strings variables_at_start_;
  const Time started_at_;
  std::string loader_;
  Mutex mutex_;
  std::map<cl_platform_id, std::shared_ptr<const Driver>> drivers_;
  std::map<std::string, std::string> builds_for_gpus_;
  /// By library.
  std::map<std::string, SettingsSeen> settings_seen_;
};

}  // namespace clkiln
