// Setting up a worker's process as the job's application was set up.
#pragma once

#include "runtime/jobs/job.h"
#include "runtime/support/os/process.h"

namespace clkiln {

const DriverRow& driver_row_of(const Environment& environment);

/// What a file may hold of `environment`, as storable_value says.
Environment storable(Environment environment);
/// Undoes that with the values of `own` variables. Nothing unless those are the ones that the application had.
std::optional<Environment> with_values_from(const Strings& own, Environment stored);
/// Equal for applications that can run each other's jobs. Empty if anybody can.
std::string unstored_values_of(const Environment& environment);

/// The variables to start the worker with. `inherited` are those of a worker that has no job.
Strings variables_for(const Environment& environment, const Strings& inherited);
Command worker_for(const Environment& environment, const Strings& inherited);
/// In the worker, once the driver has started: the application may have changed variables between that and the build.
void enter_variables_of_build(const Environment& environment);

}  // namespace clkiln
