#pragma once

#include "runtime/cache/journal/journal.h"
#include "runtime/cache/journal/profile.h"

namespace clkiln {

/// A run's builds, waits and launches in the Chrome trace format.
std::string chrome_trace(const std::vector<Event>& events, std::vector<Span> spans);

}  // namespace clkiln
