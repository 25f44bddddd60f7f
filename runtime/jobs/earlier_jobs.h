// The jobs that earlier releases have left in a spool.
#pragma once

#include "runtime/jobs/job.h"

namespace clkiln {

/// Throws Error if `payload` is damaged, or if the job would only have added pieces: the next run asks for those again.
Job earlier_job(std::string_view payload, uint16_t version);

}  // namespace clkiln
