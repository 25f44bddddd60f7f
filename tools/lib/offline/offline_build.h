// From input files to binaries, by the same path and cache as the layer.
#pragma once

#include <set>

#include "runtime/pipeline/runtime.h"
#include "tools/lib/offline/inputs.h"

namespace clkiln {

/// The steps that take some input files to a binary, for devices of one platform or for one target.
class OfflineBuild {
 public:
  OfflineBuild(Runtime& runtime, const OptionText& options, Devices devices);
  /// For a GPU that need not be there.
  OfflineBuild(Runtime& runtime, const OptionText& options, const Target& target);

  /// The result of the last step that ran. If that succeeded, its records hold the binaries. It has no program.
  BuildResult build(Step step, const std::vector<InputFile>& inputs);
  /// Without a name if the build is for devices.
  const Target& target() const { return target_; }

  /// Of every step, under each device's name.
  std::string log;
  /// Empty if none is due.
  std::string report;
  std::set<std::string> headers;
  /// Other files than `headers` may have been read.
  bool unbounded = false;

 private:
  std::vector<Recipe> units_of(const std::vector<InputFile>& inputs) const;
  BuildResult link(std::vector<Recipe> units);
  BuildResult perform(Recipe recipe, std::vector<LinkInput> inputs = {});
  void note_headers(const Recipe& recipe);

  Runtime& runtime_;
  const OptionText& options_;
  Devices devices_;
  Target target_;
  OwnedContext context_;
};

/// For installed devices, or else for `targets`. No OpenCL library is loaded unless one is needed.
std::unique_ptr<Runtime> offline_runtime(const Settings& settings, const std::vector<Target>& targets);

}  // namespace clkiln
