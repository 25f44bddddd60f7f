// Mesa keeps its code as files in a cache of its own, and looks for those while it builds and when it launches.
#pragma once

#include "runtime/drivers/mesa/program_files.h"
#include "runtime/pipeline/late_code.h"

namespace clkiln {

/// Null unless the step was Mesa's, and its files are watched.
std::shared_ptr<ProgramFiles> files_of(const LateCode* late_code);

}  // namespace clkiln
