// The files that `clkiln build` writes.
#pragma once

#include "tools/lib/offline/offline_build.h"

namespace clkiln {

struct DeviceBinary {
  Device device;
  /// Without a name for a device that is installed.
  Target target;
  std::string bytes;
};
using Binaries = std::vector<DeviceBinary>;

/// A target has no platform, and is shown under this name.
std::string platform_name_of(const Dispatch& cl, const Device& device);

std::string as_platform_container(const Dispatch& cl, const Binaries& binaries);
/// The archive in which Intel's GPU driver finds its own binary.
std::string as_archive(const Binaries& binaries);
/// A C array for each binary. With several, each name ends in its device's.
std::string as_header(const std::string& name, const Binaries& binaries);
/// A rule for make and ninja.
std::string as_depfile(const Strings& outputs, const std::set<std::string>& prerequisites, bool always_stale);
/// Tells a binary from the others in a file's or an array's name.
std::string distinct_name(const Binaries& binaries, size_t index);

}  // namespace clkiln
