#include "runtime/jobs/side_builds.h"

#include "runtime/cache/worker_process.h"
#include "runtime/jobs/job_environment.h"

namespace clkiln {

void SideBuilds::build(AheadTask task, const Driver& driver, Duration patience) {
  const Environment environment = environment_of(driver);
  const auto command = [&] {
    Command worker = worker_for(environment, worker_environment(cache_));
    worker.arguments.emplace_back(role);
    return worker;
  };
  const JobOrder order{.job = make_job("", std::move(task), environment, destination_)};
  try {
    Patience left{patience, patience};
    workers_.ask(pack(environment), command, pack(order), left);
  } catch (const Error&) {
    return;  // the thread builds it itself
  }
}

}  // namespace clkiln
