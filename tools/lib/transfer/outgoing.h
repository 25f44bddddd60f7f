// What may go to a remote (docs/privacy.md). Each upload and `push` decide by these.
#pragma once

#include <map>

#include "runtime/cache/store/entry.h"
#include "runtime/cache/store/plan.h"
#include "runtime/support/settings.h"

namespace clkiln {

/// Why `entry`, which is the own code of `use`, stays on this machine. Empty if it may be uploaded.
std::string reason_to_stay(const Use& use, const Entry& entry, bool share_sources);

/// The name and content of each object that the remote is to get. None if nothing may leave.
using RemoteObjects = std::map<CacheKey, std::string>;
RemoteObjects remote_objects(const Use& use, const Entry& entry, bool share_sources);
RemoteObjects remote_objects(const Plan& plan, bool share_sources);

/// What today's rules say of something that may be older than they are.
struct Permission {
  bool may_leave = true;
  bool with_sources = false;
};
Permission permission_for(const Settings& settings, const Use& use, const std::string& device);
Permission permission_for(const Settings& settings, const Plan& plan);

}  // namespace clkiln
