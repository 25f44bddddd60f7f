#include "runtime/jobs/side_builds.h"

#include "runtime/cache/worker_process.h"
#include "runtime/jobs/job_environment.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/system.h"
#include "runtime/support/source_digest.h"

namespace clkiln {
namespace {

/// That file holds the name of the workers that could have taken this user's latest first build on this host.
std::string name_of_note() { return "builds-" + digest(fmt::format("{} {}", host_name(), this_user())).substr(0, 16); }

}  // namespace

JobOrder SideBuilds::order_for(Task task, const Driver& driver) const {
  return {.job = make_job("", std::move(task), environment_of(driver), destination_)};
}

SharedWorkers SideBuilds::workers_for(const Environment& environment, bool yields, unsigned count) const {
  Command command = worker_for(environment, worker_environment(cache_));
  command.arguments.emplace_back(role);
  const std::string setup = worker_path() + join(command.variables, "\n") + pack(environment) + pack(destination_);
  const std::string name =
      digest(fmt::format("{} {} {} {}", source_digest(), yields, setup, circumstances_of_this_process()));
  return {name, std::move(command), count};
}

std::string SideBuilds::name_of_builders(const Driver& driver) const {
  return workers_for(environment_of(driver), false, 0).name;
}

void SideBuilds::note_first_build(const Driver& driver) const {
  try {
    cache_.create(Part::locks, name_of_note(), Access::write).write(name_of_builders(driver));
  } catch (const Error&) {
    return;  // the next one starts its own compiler
  }
}

bool SideBuilds::first_builds_keep_coming(const Driver& driver) const {
  try {
    const File note = File::open(cache_.path(Part::locks, name_of_note()));
    return note && now() - note.status().modified_at < SharedWorkers::longest_idle &&
           note.read_all() == name_of_builders(driver);
  } catch (const Error&) {
    return false;  // the note cannot be read, so this process compiles
  }
}

bool SideBuilds::build(AheadTask task, const Driver& driver, unsigned workers, Duration patience) {
  ++builds_by_workers_;
  const JobOrder order = order_for(std::move(task), driver);
  try {
    workers_for(order.job.environment, order.yields, workers).ask(pack(order), patience);
    return true;
  } catch (const Error&) {
    return false;  // the worker is taken or has died, so this process compiles
  }
}

void SideBuilds::offer(LaunchTask task, const Driver& driver, unsigned workers) const {
  if (workers == 0) return;
  JobOrder order = order_for(std::move(task), driver);
  order.yields = true;
  try {
    workers_for(order.job.environment, order.yields, workers).post(pack(order));
  } catch (const Error&) {
    return;  // the application compiles all itself
  }
}

void pretend_recent_first_build(const CacheFolder& cache) { touch(cache.path(Part::locks, name_of_note())); }

}  // namespace clkiln
