// Many applications keep the binaries of their programs, and load those in their next run. An edit in source_dir and
// the setting `debug` must reach such a program, and must not stay behind in what the application keeps.
#pragma once

#include "runtime/pipeline/runtime.h"

namespace clkiln {

/// Notes that the application has been given `binary` of the build with this key.
void remember_origin(Runtime& runtime, std::string_view binary, const CacheKey& key);

/// One build from source that gives what the binaries of `loaded` hold. Throws Error, saying why, if none is known.
Recipe source_of_binaries(Runtime& runtime, const Recipe& loaded);

/// What the application gets as the binary of a step that was changed: that of the step as it asked for it.
class UnchangedBinary {
 public:
  /// `index` is the device's among those of the program.
  UnchangedBinary(Runtime& runtime, cl_context context, Device device, size_t index,
                  std::shared_ptr<const Recipe> recipe)
      : runtime_(runtime), context_(context), device_(std::move(device)), index_(index), recipe_(std::move(recipe)) {}

  /// The first call builds it. If that fails, it says so, and there is no binary.
  const std::string& bytes();

 private:
  BuildResult build(const Recipe& changed) const;

  Runtime& runtime_;
  cl_context context_;
  const Device device_;
  const size_t index_;
  const std::shared_ptr<const Recipe> recipe_;
  std::once_flag made_;
  std::string bytes_;
};

}  // namespace clkiln
