// From input files to binaries, by the same path and cache as the layer.
#pragma once

#include <set>

#include "runtime/program/build.h"
#include "tools/command/offline/inputs.h"
#include "tools/common/device_choice.h"

namespace clkiln {

/// What one compilation is for: devices of one platform, or one target.
struct Destination {
  std::vector<Candidate> devices;
  std::vector<Target> targets;
};

struct Product {
  Candidate device;
  std::string binary;
  ProgramAnswers answers;
};

struct Compilation {
  /// Empty if a step failed.
  std::vector<Product> products;
  std::string options;
  /// Of every step, under each device's name.
  std::string log;
  /// Empty if none is due.
  std::string report;
  std::set<std::string> headers;
  /// Other files than `headers` may have been read.
  bool unbounded = false;
};

class OfflineCompiler {
 public:
  /// With `needs_driver` false, no OpenCL library is loaded.
  OfflineCompiler(const Settings& settings, bool needs_driver);

  Runtime& runtime() { return runtime_; }
  Destination for_target(const Target& target) const;
  Compilation compile(Step step, const std::vector<InputFile>& inputs, const OptionText& options,
                      const Destination& destination);

 private:
  Runtime runtime_;
};

}  // namespace clkiln
