// Many applications keep the binaries of their programs, and load those in their next run. An edit in source_dir and
// the setting `debug` must reach such a program, and must not stay behind in what the application keeps.
#pragma once

#include "runtime/pipeline/runtime.h"

namespace clkiln {

/// Notes that the application has been given `binary` of the build with this key.
void remember_origin(Runtime& runtime, std::string_view binary, const CacheKey& key);

/// What the application gets as the binary of a step that was changed: that of the step as it asked for it.
/// `index` is the device's among those of the program. If the build fails, it says so, and there is no binary.
std::shared_ptr<LazyBinary> unchanged_binary(Runtime& runtime, cl_context context, const Device& device, size_t index,
                                             const std::shared_ptr<const Recipe>& changed);

}  // namespace clkiln
