// The jobs in a spool, as those who run them see them.
#pragma once

#include "runtime/jobs/job_environment.h"
#include "runtime/jobs/spool.h"

namespace clkiln {

/// Whether the application has had its chance to launch the kernels. `modified` is the time of the job's file.
bool has_had_its_chance(const Job& job, Time modified);
/// Only the collecting of launch code waits for that.
bool is_due(const Job& job, Time modified);
/// Removes a job, unless an application has replaced its file since `status` was taken.
void retire_job(const std::string& path, const FileStatus& status);

/// Jobs for which this is equal can follow each other in one worker.
std::string kind_of_worker(const Environment& environment, const Destination& destination, bool yields);

}  // namespace clkiln
