// The jobs in a spool, also those that earlier releases have left.
#pragma once

#include "runtime/jobs/job.h"

namespace clkiln {

/// Throws Error if `sealed` is damaged or newer, or if an earlier release's job would only have added pieces: the next
/// run asks for those again.
Job open_job(std::string_view sealed);

}  // namespace clkiln
