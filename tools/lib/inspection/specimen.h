// One program for one device, to be looked into: from a source, a binary, an entry's file, or the cache.
#pragma once

#include "tools/lib/binaries/kernel_info.h"
#include "tools/lib/binaries/reading.h"
#include "tools/lib/inspection/recorded_build.h"

namespace clkiln {

/// How to build what cannot just be read.
struct HowToBuild {
  std::string device;
  std::string target;
  Strings options;
  /// Without a device or target, SPIR-V is taken as it is.
  bool keeps_spirv = false;
};

struct Specimen {
  ProgramInfo program;
  std::string binary;
  /// As an entry has it.
  std::string machine_code;
  /// Without a key for what is not in the cache, and without a recipe for a binary.
  RecordedBuild build;
  /// For a source that came as a file, its very bytes.
  std::string file_text;
};

/// `name` is a file, or else a build in the cache. An archive or container gives one for each device. Throws Error,
/// which starts with the name.
std::vector<Specimen> specimens_named(const Settings& settings, const HowToBuild& how, const std::string& name);

}  // namespace clkiln
