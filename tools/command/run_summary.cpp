#include "tools/command/run_summary.h"

#include <algorithm>

#include "tools/command/output.h"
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

RunSummary::RunSummary(const std::vector<Event>& events, const std::vector<Event>& journal, Duration time_after)
    : advice_(advice_for(events, journal)) {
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

std::string RunSummary::headline() const {
  const Counters& c = counters_;
  const int64_t all = c.hits + c.reused + c.misses + c.bypassed;
  if (all == 0) return "nothing was built";
  std::string line = fmt::format("{} of {} came from the cache", c.hits, counted(all, "build"));
  if (c.hits > 0 && c.saved_time > 0s) line += ", which saved " + readable_time(c.saved_time);
  if (c.compile_time > 0s) line += "; compiling took " + readable_time(c.compile_time);
  return line;
}

std::string RunSummary::text(size_t width) const {
  const Counters& c = counters_;
  Strings lines;
  if (advice_) lines.push_back(advice_->text);
  for (const auto& [kind, cause] : causes_) {
    const char* outcome = kind.first == Outcome::miss ? "compiled" : "not cached";
    lines.push_back(cause.count == 1
                        ? fmt::format("1 {}: {}", outcome, cause.example)
                        : fmt::format("{} {}: {}; for example {}", cause.count, outcome, kind.second, cause.example));
  }
  if (c.reused > 0)
    lines.push_back(fmt::format("{} reused: compiled earlier in this run, or on a free core", c.reused));
  if (c.waited_time > 0s) lines.push_back(readable_time(c.waited_time) + " went into waiting for other processes");
  constexpr size_t most_troubles = 10;
  size_t told = 0;
  for (const auto& [trouble, count] : troubles_) {
    if (++told <= most_troubles) lines.push_back(fmt::format("{}: {}", counted(count, "error"), trouble));
  }
  if (told > most_troubles) lines.emplace_back("`clkiln explain` has the other errors");
  std::string text = wrapped("clkiln: " + headline(), width, "    ");
  for (const std::string& line : lines) text += wrapped("  " + printable(line), width, "    ");
  return text;
}

Json RunSummary::json() const {
  Json fields = as_json(counters_);
  fields["miss_causes"] = Json::object();
  fields["bypass_causes"] = Json::object();
  for (const auto& [kind, cause] : causes_)
    fields[fmt::format("{}_causes", name_of(kind.first))][kind.second] = cause.count;
  fields["advice"] = advice_ ? Json(advice_->text) : Json();
  fields["error_causes"] = troubles_;
  return fields;
}

}  // namespace clkiln
