// What remains of a run that has ended.
#pragma once

#include "runtime/jobs/trail.h"

namespace clkiln {

/// Writes its plan, has that uploaded, and tells the journal what was built ahead in vain.
void record_run(const Settings& settings, const Spool& spool, const std::string& name,
                const std::vector<TrailRecord>& records);

}  // namespace clkiln
