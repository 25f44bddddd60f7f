// The two ways in which the spool is worked off: in the background, and for someone who waits.
#pragma once

#include "tools/lib/scheduling/scheduler.h"

namespace clkiln {

/// Runs jobs as they become due, builds ahead, uploads to `remote`, keeps the cache up, and returns when nothing is
/// left. The last two arguments are those that Spool::wake_finisher gave.
void finish(const Settings& settings, const std::string& remote, const std::string& unstored_values);

/// Brings the cache to rest with `scheduler`. Returns false if `timeout` ran out first. Throws Error if an entry did
/// not reach its remote.
bool flush(const Settings& settings, Scheduler& scheduler, std::optional<Duration> timeout = std::nullopt);

}  // namespace clkiln
