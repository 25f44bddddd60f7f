// What the worker can be started as, besides the finisher and the checks.
#pragma once

#include "runtime/jobs/job.h"

namespace clkiln {

/// Carries out one job after another, tells the journal, and removes each one's file unless the job is left.
[[noreturn]] void serve_jobs(const Settings& settings);
/// Works for any application that is set up as the one that has started it. See SideBuilds.
[[noreturn]] void serve_side_builds(const Settings& settings);

/// Works off the spool for an application that waits for that before it ends.
[[noreturn]] void serve_flush(const Settings& settings);
/// Probes a device, which changes its process.
[[noreturn]] void serve_probe(const Settings& settings);
/// Fetches entries for one application.
[[noreturn]] void serve_remote(const Settings& settings);

/// Starts the driver at `library`, and stores under `name` the files that it has looked for.
void keep_start_files(const Settings& settings, const std::string& library, const std::string& driver_cache,
                      const CacheKey& name);

/// Builds `source`, which has a kernel k, for one of all devices, under whatever layers are set.
int build_as_application(size_t index, const std::string& source);

}  // namespace clkiln
