#include "tools/command/run_summary.h"

#include <algorithm>

#include "tools/lib/upkeep/journal_sums.h"

namespace clkiln {
namespace {

/// How many processes were at work at once, on average. What they have saved together shortens the run by less.
double processes_at_once(const std::vector<Event>& events) {
  std::map<std::pair<Time, std::string>, Time> end_by_start;
  for (const Event& event : events) {
    if (event.outcome == Outcome::background || event.process_began == Time()) continue;
    Time& end = end_by_start[{event.process_began, event.run}];
    end = std::max(end, event.time + event.duration);
  }
  Duration sum{};
  Duration covered{};
  Time latest_end{};
  for (const auto& [process, end] : end_by_start) {
    sum += end - process.first;
    covered += std::max(end, latest_end) - std::max(process.first, latest_end);
    latest_end = std::max(end, latest_end);
  }
  return covered > 0s ? 1.0 * sum / covered : 1;
}

}  // namespace

RunSummary::RunSummary(const std::vector<Event>& events, Duration time_after) {
  for (const Event& event : events) {
    counters_.add(event);
    for (const std::string& trouble : event.troubles) ++troubles_[trouble];
    if (event.outcome == Outcome::reused || (event.outcome == Outcome::miss && !event.failed)) ++cold_builds_;
    if (event.outcome != Outcome::miss && event.outcome != Outcome::bypass) continue;
    Tally& cause = causes_[{event.outcome, event.cause}];
    if (cause.count++ == 0)
      cause.example = fmt::format("{}: {}", event.label.empty() ? event.application : event.label, event.reason);
  }
  counters_.saved_time = std::chrono::floor<Duration>(counters_.saved_time / processes_at_once(events)) - time_after;
}

std::string RunSummary::text() const {
  const Counters& c = counters_;
  Strings lines{fmt::format("clkiln: {} hits, {} misses, {} bypassed, {} errors; {} compiling; {} saved {}", c.hits,
                            c.misses, c.bypassed, c.errors, readable_time(c.compile_time), readable_time(c.saved_time),
                            saved_time_basis)};
  if (c.reused > 0)
    lines.push_back(fmt::format("  {} reused: compiled during this run, {} of them ahead", c.reused, c.used_ahead));
  if (c.waited_time > 0s)
    lines.push_back(fmt::format("  {} waiting for other processes' compiles", readable_time(c.waited_time)));
  for (const auto& [kind, cause] : causes_) {
    lines.push_back(fmt::format("  {} {}: {} (such as {})", cause.count,
                                kind.first == Outcome::miss ? "missed" : "bypassed", kind.second, cause.example));
  }
  constexpr size_t most_troubles = 10;
  size_t told = 0;
  for (const auto& [trouble, count] : troubles_) {
    if (++told <= most_troubles) lines.push_back(fmt::format("  {} errors: {}", count, trouble));
  }
  if (told > most_troubles) lines.emplace_back("  `clkiln explain` has the other errors");
  std::ranges::transform(lines, lines.begin(), printable);
  return join(lines, "\n") + "\n";
}

Json RunSummary::json() const {
  Json fields = as_json(counters_);
  fields["miss_causes"] = Json::object();
  fields["bypass_causes"] = Json::object();
  for (const auto& [kind, cause] : causes_)
    fields[fmt::format("{}_causes", name_of(kind.first))][kind.second] = cause.count;
  fields["error_causes"] = troubles_;
  return fields;
}

}  // namespace clkiln
