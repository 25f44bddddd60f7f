#include "runtime/jobs/side_builds.h"

#include "runtime/cache/worker_process.h"
#include "runtime/jobs/job_environment.h"

namespace clkiln {

Command SideBuilds::command_for(const Environment& environment) const {
  Command worker = worker_for(environment, worker_environment(cache_));
  worker.arguments.emplace_back(role);
  return worker;
}

void SideBuilds::offer(LaunchTask task, const Driver& driver, unsigned workers) {
  if (workers == 0) return;
  const Environment environment = environment_of(driver);
  const JobOrder order{.yields = true, .job = make_job("", std::move(task), environment, destination_)};
  try {
    workers_.post(
        "yielding " + pack(environment), [&] { return command_for(environment); }, pack(order), workers);
  } catch (const Error&) {
    return;  // the thread compiles all itself
  }
}

void SideBuilds::build(AheadTask task, const Driver& driver, Duration patience) {
  const Environment environment = environment_of(driver);
  const JobOrder order{.job = make_job("", std::move(task), environment, destination_)};
  try {
    Patience left{patience, patience};
    workers_.ask(
        pack(environment), [&] { return command_for(environment); }, pack(order), left);
  } catch (const Error&) {
    return;  // the thread builds it itself
  }
}

}  // namespace clkiln
