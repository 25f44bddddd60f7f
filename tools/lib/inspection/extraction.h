// Writes a recorded build into a folder, with a script that repeats it on any machine.
#pragma once

#include "tools/lib/inspection/recorded_build.h"

namespace clkiln {

/// `folder` must be missing or empty, and is so again after an Error. Nothing is written outside it.
void extract_build(const RecordedBuild& build, const std::string& folder);

}  // namespace clkiln
