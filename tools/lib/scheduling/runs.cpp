#include "tools/lib/scheduling/runs.h"

#include <algorithm>
#include <span>

#include "runtime/jobs/job_environment.h"
#include "runtime/jobs/planning.h"
#include "runtime/support/envelope.h"
#include "runtime/support/os/system.h"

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
  const File file = File::open(cache_.path(Part::runs, name));
  const FileStatus status = file ? file.status() : FileStatus();
  if (!file || !status.is_ours() || status.size <= run.bytes_read) return;
  const std::string bytes = file.read_at(run.bytes_read, status.size - run.bytes_read);
  // The last record may be half written.
  size_t whole = 0;
  while (whole + envelope_header_size <= bytes.size()) {
    const size_t size = sealed_size(std::string_view(bytes).substr(whole));
    if (size > bytes.size() - whole) break;
    whole += size;
  }
  run.bytes_read += whole;
  for (const std::string& payload : unseal_all(TrailRecord::kind, std::string_view(bytes).substr(0, whole))) {
    const TrailRecord& record = run.records.emplace_back(unpack<TrailRecord>(payload));
    if (record.what == What::end) run.ended = true;
    if (now() - status.modified_at < longest_quiet) run.quiet = Stopwatch();
  }
}

std::vector<Plan> Runs::plans_for(const std::string& name, const std::string& identity) {
  std::vector<Plan> plans = plans_with(cache_, identity);
  const TrailRecord& first_step = runs_.at(name).records.at(1);
  const std::string& first = identity == first_step.lasting_identity ? identity : first_step.identity;
  const bool uses_remote = !settings_.remote.url.empty() && runs_.at(name).records[0].may_be_uploaded;
  if (!plans.empty() || !uses_remote || !asked_of_remote_.insert(first).second) return plans;
  if (std::optional<Plan> plan = remote_.fetch_plan(first)) {
    Strings keys;
    std::ranges::transform(plan->steps, std::back_inserter(keys), &PlanStep::key);
    write_plan(cache_, plan_name(plan->owner, keys), *plan);
    plans.push_back(std::move(*plan));
  }
  return plans;
}

Runs::Run& Runs::run_named(const std::string& name) {
  const auto plans = [this, name](const std::string& identity) { return plans_for(name, identity); };
  return runs_.try_emplace(name, Run{Guesser(plans)}).first->second;
}

bool Runs::catch_up_with(const std::string& name, Run& run) {
  const size_t known = run.records.size();
  try {
    read_trail(name, run);
    // `clear` has removed its start, without which it can give neither a guess nor a plan.
    if (!run.records.empty() && run.records[0].what != What::start) cache_.remove(Part::runs, name);
    const bool counts = !run.records.empty() && run.records[0].origin.host == host_name() &&
                        (!only_remote_ || run.records[0].destination.remote == *only_remote_);
    run.ended = counts && (run.ended || run.records[0].origin.has_ended());
    if (!counts) return false;
    if (!only_remote_ || run.ended) return true;
    for (const TrailRecord& record : std::span(run.records).subspan(known)) {
      if (record.what == What::hit || record.what == What::miss) run.guesser.see(record);
    }
  } catch (const Error&) {
    run.guesser.give_up();
  }
  return true;
}

void Runs::forget_runs_but(const Strings& names) {
  const auto is_gone = [&](const auto& run) { return !std::ranges::binary_search(names, run.first); };
  for (const auto& run : runs_) {
    if (is_gone(run)) scheduler_.cancel_guesses(run.first);
  }
  std::erase_if(runs_, is_gone);
}

/// The runs take turns.
void Runs::start_guesses() {
  bool has_started_any = true;
  while (has_started_any) {
    has_started_any = false;
    for (auto& [name, run] : runs_) {
      if (start_guess(name, run)) has_started_any = true;
    }
  }
}

bool Runs::follow() {
  const Strings names = list_folder(cache_.path(Part::runs));
  bool stay = false;
  for (const std::string& name : names) {
    if (!is_key(name) || unremovable_.contains(name)) continue;
    Run& run = run_named(name);
    if (!catch_up_with(name, run)) continue;
    if (run.ended || run.guesser.is_refuted()) scheduler_.cancel_guesses(name);
    if (run.ended || run.quiet.elapsed() < longest_quiet) stay = true;
  }
  forget_runs_but(names);
  if (only_remote_) start_guesses();
  return stay;
}

bool Runs::start_guess(const std::string& name, Run& run) {
  const TrailRecord& miss = run.guesser.anchor();
  if (run.ended || scheduler_.running_guesses() >= run.guesser.width()) return false;
  const std::optional<Environment> environment = with_values_from(clkiln::environment(), miss.environment);
  std::optional<PlanStep> step = environment ? run.guesser.next() : std::nullopt;
  if (!step) return false;
  const TrailRecord& start = run.records.at(0);
  const bool avoids_remote = !settings_.remote.url.empty() && !start.may_be_uploaded;
  Job job = make_job("", AheadTask{std::move(*step), miss.descriptions, start.name, name, avoids_remote}, *environment,
                     start.destination);
  job.origin = start.origin;
  scheduler_.start_guess(job, name, [this, name](const JobReport& report) { note_guesses(name, report); });
  return true;
}

void Runs::note_guesses(const std::string& name, const JobReport& report) {
  if (report.result == JobReport::Result::left) runs_.at(name).guesser.give_up();
  const File file = File::open(cache_.path(Part::runs, name), Access::append);
  try {
    for (size_t i = 0; file && i < report.keys.size(); ++i)
      file.write(seal(TrailRecord{.what = What::guess, .key = report.keys[i], .name = report.labels.at(i)}));
  } catch (const Error&) {
    return;  // they only go uncounted
  }
}

bool Runs::make_plans() {
  for (auto& [name, run] : runs_) {
    if (!run.ended) continue;
    unremovable_.insert(name);
    const File file = File::open(cache_.path(Part::runs, name), Access::read_and_write);
    if (!file) continue;
    file.lock();
    if (file.status().is_removed) continue;  // another scheduler has done it
    try {
      read_trail(name, run);
      record_run(settings_, Spool(cache_, run.records.at(0).destination, false), name, run.records);
    } catch (const Error&) {
      run.records.clear();  // a run without a plan only starts cold again
    }
    if (remove_file(cache_.path(Part::runs, name))) unremovable_.erase(name);
  }
  return std::erase_if(runs_, [](const auto& run) { return run.second.ended; }) > 0;
}

}  // namespace clkiln
