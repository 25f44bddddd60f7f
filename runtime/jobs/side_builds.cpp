#include "runtime/jobs/side_builds.h"

#include "runtime/cache/worker_process.h"
#include "runtime/jobs/job_environment.h"

namespace clkiln {

SideBuilds::SideBuilds(const CacheFolder& cache, const Destination& destination)
    : destination_(destination),
      workers_([this, &cache] { return worker_for(environment_, worker_environment(cache)); }) {}

void SideBuilds::build(AheadTask task, const Driver& driver, Duration patience) {
  const Environment environment = environment_of(driver);
  std::call_once(first_, [&] { environment_ = environment; });
  if (pack(environment) != pack(environment_)) return;
  try {
    Helpers::Patience left{patience, patience};
    workers_.ask(pack(JobOrder{.job = make_job("", std::move(task), environment, destination_)}), left);
  } catch (const Error&) {
    return;  // the thread builds it itself
  }
}

}  // namespace clkiln
