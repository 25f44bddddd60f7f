#pragma once

#include "instruments/timing/profile.h"
#include "runtime/cache/journal/journal.h"

namespace clkiln {

/// A run's builds, waits and launches in the Chrome trace format.
std::string chrome_trace(const std::vector<Event>& events, std::vector<Span> spans);

}  // namespace clkiln
