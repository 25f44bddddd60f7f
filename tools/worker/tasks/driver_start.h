// The pieces that a driver needs when it starts, for a worker whose driver has an empty folder of its own.
#pragma once

#include "runtime/drivers/mesa/program_files.h"
#include "runtime/model/driver_file.h"

namespace clkiln {

/// Calls `start`, in which the driver in `library` starts and also finds the files of `folder`. Returns those that it
/// has needed, having waited for up to `patience` for those that it writes.
DriverFiles start_driver(const OwnFiles& rules, const std::string& library, const std::string& folder,
                         Duration patience, const std::function<void()>& start);

}  // namespace clkiln
