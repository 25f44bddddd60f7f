#include "tools/lib/scheduling/runs.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/jobs/job_environment.h"
#include "runtime/support/envelope.h"
#include "runtime/support/os/system.h"
#include "tools/lib/scheduling/planning.h"

namespace clkiln {
namespace {

using What = TrailRecord::What;

/// After this, an application has to wake the finisher again.
constexpr Duration longest_quiet = 10s;

}  // namespace

Runs::Runs(const Settings& settings, Scheduler& scheduler, std::optional<std::string> remote)
    : settings_(settings),
      cache_(settings.cache_dir),
      scheduler_(scheduler),
      only_remote_(std::move(remote)),
      remote_(settings) {}

void Runs::read_trail(const std::string& name, Run& run) {
  const File file = File::open(cache_.path(Part::runs, name), O_RDONLY);
  if (!file || file.status().st_uid != geteuid()) return;
  const std::string bytes = file.read_at(run.bytes_read, std::max<int64_t>(0, file.status().st_size - run.bytes_read));
  // The last record may be half written.
  size_t whole = 0;
  for (size_t size = 0; whole + envelope_header_size <= bytes.size(); whole += size) {
    size = sealed_size(std::string_view(bytes).substr(whole));
    if (size > bytes.size() - whole) break;
  }
  run.bytes_read += whole;
  for (const std::string& payload : unseal_all(TrailRecord::kind, std::string_view(bytes).substr(0, whole))) {
    const TrailRecord& record = run.records.emplace_back(unpack<TrailRecord>(payload));
    run.ended = run.ended || record.what == What::end;
    if (now() - modified_at(file.status()) < longest_quiet) run.quiet = Stopwatch();
  }
}

std::vector<Plan> Runs::plans_for(const std::string& name, const std::string& identity) {
  std::vector<Plan> plans = plans_with(cache_, identity);
  const std::string& first = runs_.at(name).records.at(1).identity;
  if (!plans.empty() || settings_.remote.empty() || !asked_of_remote_.insert(first).second) return plans;
  if (std::optional<Plan> plan = remote_.fetch_plan(first)) {
    Strings keys;
    std::ranges::transform(plan->steps, std::back_inserter(keys), &PlanStep::key);
    write_plan(cache_, plan_name(keys), *plan);
    plans.push_back(std::move(*plan));
  }
  return plans;
}

bool Runs::follow() {
  const Strings names = list_folder(cache_.path(Part::runs));
  bool stay = false;
  for (const std::string& name : names) {
    if (!is_key(name)) continue;
    Run& run =
        runs_.try_emplace(name, Run{Guesser([this, name](const auto& identity) { return plans_for(name, identity); })})
            .first->second;
    const size_t known = run.records.size();
    try {
      read_trail(name, run);
      if (run.records.empty() || run.records[0].origin.host != host_name() ||
          (only_remote_ && run.records[0].destination.remote != *only_remote_)) {
        run.ended = false;
        continue;
      }
      run.ended = run.ended || run.records[0].origin.has_ended();
      for (size_t i = known; only_remote_ && !run.ended && i < run.records.size(); ++i) {
        if (run.records[i].what == What::hit || run.records[i].what == What::miss) run.guesser.see(run.records[i]);
      }
    } catch (const Error&) {
      run.guesser.give_up();
    }
    if (run.ended || run.guesser.is_refuted()) scheduler_.cancel_guesses(name);
    stay = stay || run.ended || run.quiet.elapsed() < longest_quiet;
  }
  std::erase_if(runs_, [&](const auto& run) {
    return !std::ranges::binary_search(names, run.first) && (scheduler_.cancel_guesses(run.first), true);
  });
  // The runs take turns.
  for (bool any = only_remote_.has_value(); std::exchange(any, false);) {
    for (auto& [name, run] : runs_) any = start_guess(name, run) || any;
  }
  for (const auto& [name, run] : runs_) {
    if (!run.guesser.wants_workers_gone()) continue;
    if (const auto theirs = with_values_from(environment(), run.guesser.anchor().environment))
      scheduler_.dismiss_idle(*theirs, run.records.at(0).destination);
  }
  return stay;
}

bool Runs::start_guess(const std::string& name, Run& run) {
  const TrailRecord& miss = run.guesser.anchor();
  if (run.ended || scheduler_.running_guesses() >= run.guesser.width()) return false;
  const std::optional<Environment> environment = with_values_from(clkiln::environment(), miss.environment);
  std::optional<PlanStep> step = environment ? run.guesser.next() : std::nullopt;
  if (!step) return false;
  const TrailRecord& start = run.records.at(0);
  Job job = make_job("", AheadTask{std::move(*step), miss.devices, start.name, name}, *environment, start.destination);
  job.origin = start.origin;
  scheduler_.start_guess(job, name, [this, name](const JobReport& report) { note_guesses(name, report); });
  return true;
}

void Runs::note_guesses(const std::string& name, const JobReport& report) {
  using Result = JobReport::Result;
  if (report.result == Result::later || report.result == Result::left) runs_.at(name).guesser.give_up();
  const File file = File::open(cache_.path(Part::runs, name), O_WRONLY | O_APPEND);
  try {
    for (size_t i = 0; file && i < report.keys.size(); ++i)
      file.write(seal(TrailRecord{.what = What::guess, .key = report.keys[i], .name = report.labels.at(i)}));
  } catch (const Error&) {
    return;  // they only go uncounted
  }
}

bool Runs::settle() {
  for (auto& [name, run] : runs_) {
    const File file = run.ended ? File::open(cache_.path(Part::runs, name), O_RDWR) : File();
    if (!file || !file.lock(true) || file.status().st_nlink == 0) continue;  // another scheduler has done it
    try {
      read_trail(name, run);
      record_run(settings_, name, run.records);
    } catch (const Error&) {
      run.records.clear();  // a run without a plan only starts cold again
    }
    unlink(cache_.path(Part::runs, name).c_str());
  }
  return std::erase_if(runs_, [](const auto& run) { return run.second.ended; }) > 0;
}

}  // namespace clkiln
