#include "tools/lib/replay/experiment.h"

#include "tools/lib/os/interruption.h"

namespace clkiln {
namespace {

using Ending = ReplayReport::Ending;

size_t count_of_workers(const Experiment::Setup& setup, size_t trials) {
  if (setup.device.device.driver->row->costs.costly_context) return 1;  // the variants were built ahead
  uint64_t each = 1;
  for (const CapturedArgument& argument : setup.capture.arguments) each += 4 * argument.size;
  return std::clamp<size_t>(std::min<uint64_t>(trials / 2, setup.device.memory / 2 / each), 1, setup.most_workers);
}

/// A variant goes if even its best time is far above the median of the fastest.
void drop_slow_ones(std::list<Trial*>& timed, const Trial& original, size_t rounds) {
  if (rounds < 2 || timed.size() <= 2) return;
  uint64_t fastest = UINT64_MAX;
  for (const Trial* trial : timed) fastest = std::min(fastest, summary_of(trial->times).median);
  const double limit = static_cast<double>(fastest) * (rounds < 4 ? 3 : ratio_for_dropping);
  for (Trial* trial : timed) {
    const uint64_t best = std::min(std::ranges::min(trial->times), trial->report.nanoseconds);
    trial->is_dropped = trial != &original && static_cast<double>(best) > limit;
  }
  timed.remove_if([](const Trial* trial) { return trial->is_dropped; });
}

}  // namespace

Experiment::Experiment(const Setup& setup) : setup_(setup) {
  for (const CapturedArgument& argument : setup.capture.arguments) rules_.push_back(argument.rule);
}

ReplayOrder Experiment::order_for(ReplayOrder::Task task, const Variant& variant) const {
  return {task, setup_.capture.folder, setup_.device.device.name, variant, rules_, scratch_.path()};
}

/// The fourth element of a vector of three is padding for certain if the very same source gives it another value.
void Experiment::check_original(Trial& original, uint32_t most_runs) {
  ReplayOrder order = order_for(ReplayOrder::Task::check, {});
  order.most_runs = most_runs;
  for (size_t index = 0; index < rules_.size(); ++index) {
    if (setup_.capture.arguments[index].has_fourths())
      order.rules[index].ignored = std::max(rules_[index].ignored, OutputRule::Ignored::fourths);
  }
  original.report = setup_.worker.ask(order, setup_.timeout);
  original.is_checked = true;
  for (const Output& output : original.report.outputs) {
    if (output.difference.fourths > 0) rules_.at(output.argument) = order.rules.at(output.argument);
  }
}

/// A spoiled input may crash or hang a kernel that reads it. That argument then stays as it is.
void Experiment::spoil_inputs(const Trial& original) const {
  const Duration patience = 5s + std::chrono::duration_cast<Duration>(50 * original.report.nanoseconds * 1ns);
  ReplayOrder order = order_for(ReplayOrder::Task::spoil, {});
  for (const CapturedArgument& argument : setup_.capture.arguments) {
    if (argument.has_content() && !argument.is_read_only() && !argument.holds_pointers &&
        argument.rule.ignored != OutputRule::Ignored::all) {
      const Duration time_for_data = 1s * (argument.size >> 24);
      if (setup_.worker.ask(order, patience + time_for_data).ending != Ending::ran)
        setup_.worker.ask(order_for(ReplayOrder::Task::check, {}),
                          setup_.timeout);  // a new worker's start has no such haste
    }
    ++order.argument;
  }
}

bool Experiment::needs_local_guard(const Trial& trial) const {
  return trial.report.is_right() &&
         std::ranges::count(setup_.capture.arguments, Argument::Kind::local, &Argument::kind) > 0;
}

void Experiment::add_local_overruns(const ReplayReport& guarded, Trial& trial) const {
  std::ranges::copy(guarded.outputs, std::back_inserter(trial.report.outputs));
  const Capture& capture = setup_.capture;
  if (guarded.ending == Ending::ran || items_in(trial.report.local) <= items_in(capture.shape.local)) return;
  for (size_t index = 0; index < capture.arguments.size(); ++index) {
    if (capture.arguments[index].kind == Argument::Kind::local && trial.variant.change_of(index) == nullptr)
      trial.report = {Ending::refused, fmt::format("its work-group is larger, so give its local memory with --arg {}=",
                                                   capture.arguments[index].name)};
  }
}

void Experiment::check_variants(std::vector<Trial>& trials, uint32_t most_runs, const Progress& on_result) const {
  struct Work {
    Trial* trial = nullptr;
    bool is_guarding = false;
  };
  std::map<Replayer*, Work> busy;
  size_t done = std::ranges::count(trials, true, &Trial::is_checked);
  auto next = trials.begin();
  const auto start_next = [&](Replayer& worker) {
    next = std::ranges::find(next, trials.end(), false, &Trial::is_checked);
    if (next == trials.end()) return;
    ReplayOrder order = order_for(ReplayOrder::Task::check, next->variant);
    order.most_runs = most_runs;
    worker.start(order, setup_.timeout);
    busy[&worker] = {&*next};
    ++next;
  };
  const auto take_report = [&](Replayer& worker, const Work& work) {
    if (work.is_guarding)
      add_local_overruns(worker.take_report(), *work.trial);
    else
      work.trial->report = worker.take_report();
    if (!work.is_guarding && needs_local_guard(*work.trial)) {
      worker.start(order_for(ReplayOrder::Task::guard_local_memory, work.trial->variant), setup_.timeout);
      busy[&worker].is_guarding = true;
      return;
    }
    work.trial->is_checked = true;
    ++done;
    on_result(done, trials.size());
    busy.erase(&worker);
    start_next(worker);
  };

  std::list<Replayer> further;
  const size_t workers = count_of_workers(setup_, trials.size() - done + 1);
  start_next(setup_.worker);
  while (further.size() + 1 < workers) start_next(further.emplace_back(setup_.device.variables));
  while (!busy.empty()) {
    std::vector<int> descriptors;
    for (const auto& [worker, work] : busy) descriptors.push_back(worker->descriptor());
    const std::vector<int> ready = wait_until_readable(descriptors, 100ms);
    stop_if_interrupted();
    for (const auto& [worker, work] : std::map(busy)) {
      if (worker->time_left() <= 0s || std::ranges::count(ready, worker->descriptor()) > 0) take_report(*worker, work);
    }
  }
}

void Experiment::check(std::vector<Trial>& trials, const Progress& on_result) {
  const uint32_t most_runs = trials.size() > 2 ? 2 : 10;
  check_original(trials[0], most_runs);
  on_result(std::ranges::count(trials, true, &Trial::is_checked), trials.size());
  if (trials.size() == 1) return;
  if (trials[0].report.ending == Ending::ran) spoil_inputs(trials[0]);
  check_variants(trials, most_runs, on_result);
}

/// One that fails now takes no further part.
void Experiment::time_round(std::list<Trial*>& timed, const Trial& original) const {
  std::map<Trial*, ReplayReport> reports;
  for (Trial* trial : timed)
    reports[trial] = setup_.worker.ask(order_for(ReplayOrder::Task::time, trial->variant), setup_.timeout);
  for (auto& [trial, report] : reports) {
    if (report.is_right() || (trial == &original && report.differs())) {
      trial->times.push_back(report.nanoseconds);
      continue;
    }
    trial->report = std::move(report);
    trial->times.clear();
    timed.remove(trial);
  }
  timed.reverse();  // so that none always follows the same other
}

void Experiment::time(std::vector<Trial>& trials, size_t rounds, Duration time_to_spend,
                      const Progress& on_round) const {
  std::list<Trial*> timed;
  size_t done = 0;
  for (Trial& trial : trials) {
    const bool may_be_timed = trial.is_right() || (&trial == trials.data() && trial.report.differs());
    if (may_be_timed && !trial.is_dropped) timed.push_back(&trial);
    done = std::max(done, trial.times.size());
  }
  const bool compares = timed.size() > 1;
  const size_t fewest = rounds > 0 ? rounds : !compares ? 3 : timed.size() > 2 ? 9 : 21;
  const size_t most = rounds > 0 ? rounds : compares ? 201 : 21;
  // The number of rounds does not depend on their results, which would favour a clear one.
  const Stopwatch spent;
  while (!timed.empty() && done < most && (done < fewest || spent.elapsed() < time_to_spend)) {
    time_round(timed, trials[0]);
    ++done;
    drop_slow_ones(timed, trials[0], done);
    on_round(std::min(done, fewest - 1), fewest);
  }
  on_round(fewest, fewest);
}

Strings Experiment::outputs_of(const Variant& variant) const {
  const ReplayOrder order = order_for(ReplayOrder::Task::keep_outputs, variant);
  if (const ReplayReport report = setup_.worker.ask(order, setup_.timeout); report.ending != Ending::ran)
    fail("{}", report.trouble);
  Strings outputs;
  for (const CapturedArgument& argument : setup_.capture.arguments)
    outputs.push_back(argument.has_content() ? File::must_open(order.output_file(outputs.size())).read_all(UINT64_MAX)
                                             : "");
  return outputs;
}

}  // namespace clkiln
