// A worker never writes into the folders of its job's application. Its files could fill that disk, or come in the way
// of whoever removes the folders.
#pragma once

#include "runtime/jobs/job_environment.h"

namespace clkiln {

/// From now on, the driver of `environment` keeps its cache and its temporary files in a folder that goes with this
/// process. Throws Error if no disk has room for that.
void give_driver_own_folder(const Environment& environment);

}  // namespace clkiln
