// What may go to a remote (docs/privacy.md). Each upload and `push` decide by these.
#pragma once

#include <map>

#include "runtime/cache/store/plan.h"

namespace clkiln {

/// Why `entry` stays on this machine. Empty if it may be uploaded.
std::string reason_to_stay(const Entry& entry, bool share_sources);

/// The name and content of each object that the remote is to get. None if nothing may leave.
using RemoteObjects = std::map<CacheKey, std::string>;
RemoteObjects remote_objects(const Entry& entry, bool share_sources);
RemoteObjects remote_objects(const Plan& plan, bool share_sources);

}  // namespace clkiln
