// Bringing a cache to rest, for `flush` and `run`.
#pragma once

#include "runtime/support/settings.h"

namespace clkiln {

/// Returns false if `timeout`, unless zero, ran out first.
bool flush(const Settings& settings, int64_t timeout);

}  // namespace clkiln
