#pragma once

#include "runtime/model/target.h"

namespace clkiln {

/// The part of a key that only a device and its driver can give.
struct DeviceDescription {
  std::string name;
  std::string identity;
  std::string driver_build;
  /// Those that the key holds.
  Strings variables;
  /// The build of what compiled for the device in its place.
  std::string compiler_build;
  /// Its name for `--target`, where the driver tells that.
  std::string target_name;
  CLKILN_FIELDS(name, identity, driver_build, variables, compiler_build, target_name)
};

/// Whether compiling for a target makes what a device's driver makes. A probe finds out once for each build of both.
/// With this, a machine without the device can make its entries.
struct ProbeResult {
  static constexpr std::string_view kind = "PROB";
  /// Empty if the two are equal.
  std::string objection;
  /// Without a name if nothing but the device itself can be compiled for.
  Target target;
  DeviceDescription device;
  CLKILN_FIELDS(objection, target, device)
};

}  // namespace clkiln
