#pragma once

#include "runtime/cache/journal/journal.h"

namespace clkiln {

/// A section of the report: the latest run that had to compile, with what was built ahead for it. Empty if there is
/// none.
std::string timeline_of_latest_run(const std::vector<Event>& events);

}  // namespace clkiln
