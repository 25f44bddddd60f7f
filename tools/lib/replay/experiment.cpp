#include "tools/lib/replay/experiment.h"

#include <list>

namespace clkiln {
namespace {

ReplayOrder order_for(const Experiment& experiment, ReplayOrder::Task task, const Trial& trial,
                      uint32_t most_runs = 1) {
  return {task,          experiment.capture.folder, experiment.device.device.name,
          trial.variant, experiment.tolerance,      most_runs};
}

size_t count_of_workers(const Experiment& experiment, size_t trials) {
  if (experiment.device.device.driver->row->costs.costly_context) return 1;  // the variants were built ahead
  uint64_t each = 1;
  for (const CapturedArgument& argument : experiment.capture.arguments) each += 4 * argument.size;
  return std::clamp<size_t>(std::min<uint64_t>(trials / 2, experiment.device.memory / 2 / each), 1,
                            experiment.most_workers);
}

/// Returns one of its workers, which has the capture on its device already.
std::unique_ptr<Replayer> check_all(const Experiment& experiment, std::vector<Trial>& trials) {
  const uint32_t most_runs = trials.size() > 2 ? 2 : 10;
  std::vector<std::unique_ptr<Replayer>> workers(count_of_workers(experiment, trials.size()));
  std::map<Replayer*, Trial*> busy;
  size_t started = 0;
  const auto start_next = [&](Replayer& worker) {
    if (started == trials.size()) return;
    Trial& trial = trials[started++];
    worker.start(order_for(experiment, ReplayOrder::Task::check, trial, most_runs));
    busy[&worker] = &trial;
  };
  for (std::unique_ptr<Replayer>& worker : workers) {
    worker = std::make_unique<Replayer>(experiment.device.variables, experiment.timeout);
    start_next(*worker);
  }
  while (!busy.empty()) {
    experiment.on_checking(started - busy.size(), trials.size());
    std::vector<int> descriptors;
    for (const auto& [worker, trial] : busy) descriptors.push_back(worker->descriptor());
    const std::vector<int> ready = wait_until_readable(descriptors, 100ms);
    for (const auto& [worker, trial] : std::map(busy)) {
      if (worker->time_left() > 0s && std::ranges::count(ready, worker->descriptor()) == 0) continue;
      trial->report = worker->take_report();
      busy.erase(worker);
      start_next(*worker);
    }
  }
  experiment.on_checking(trials.size(), trials.size());
  return std::move(workers[0]);
}

/// One that fails now takes no further part.
void time_round(const Experiment& experiment, Replayer& worker, std::list<Trial*>& trials) {
  for (Trial* trial : trials) {
    ReplayReport report = worker.ask(order_for(experiment, ReplayOrder::Task::time, *trial));
    if (report.ending == ReplayReport::Ending::ran)
      trial->times.push_back(report.nanoseconds);
    else
      trial->report = std::move(report);
  }
  trials.remove_if([](const Trial* trial) { return trial->report.ending != ReplayReport::Ending::ran; });
  trials.reverse();  // so that none always follows the same other
}

void time_all(const Experiment& experiment, Replayer& worker, std::vector<Trial>& trials) {
  std::list<Trial*> timed;
  for (Trial& trial : trials) {
    if (trial.report.is_right() || (&trial == trials.data() && trial.report.differs())) timed.push_back(&trial);
  }
  const bool compares = timed.size() > 1;
  const size_t fewest = experiment.rounds > 0 ? experiment.rounds : !compares ? 3 : timed.size() > 2 ? 9 : 21;
  const size_t most = experiment.rounds > 0 ? experiment.rounds : compares ? 201 : 21;
  const Duration time_to_spend = !compares ? 500ms : timed.size() > 2 ? 1s : 3s;
  // The number of rounds does not depend on their results, which would favour a clear one.
  const Stopwatch spent;
  for (size_t round = 0; !timed.empty() && round < most && (round < fewest || spent.elapsed() < time_to_spend);
       ++round) {
    experiment.on_timing(std::min(round, fewest - 1), fewest);
    time_round(experiment, worker, timed);
  }
  experiment.on_timing(fewest, fewest);
}

}  // namespace

void Experiment::run(std::vector<Trial>& trials) const { time_all(*this, *check_all(*this, trials), trials); }

}  // namespace clkiln
