#include "tools/command/run_summary.h"

#include "tools/lib/upkeep/journal_sums.h"

namespace clkiln {

RunSummary::RunSummary(const std::vector<Event>& events) {
  for (const Event& event : events) {
    counters_.add(event);
    if (event.outcome != Outcome::miss && event.outcome != Outcome::bypass) continue;
    cold_builds_ += event.outcome == Outcome::miss && !event.failed ? 1 : 0;
    Cause& cause = causes_[{event.outcome, event.cause}];
    if (cause.count++ == 0)
      cause.example = fmt::format("{}: {}", event.label.empty() ? event.application : event.label, event.reason);
  }
}

std::string RunSummary::text() const {
  const Counters& c = counters_;
  std::string lines =
      fmt::format("clkiln: {} hits, {} misses, {} bypassed, {} errors; {} compiling; {} saved {}\n", c.hits, c.misses,
                  c.bypassed, c.errors, readable_time(c.compile_time), readable_time(c.saved_time), saved_time_basis);
  for (const auto& [kind, cause] : causes_) {
    lines += printable(fmt::format("  {} {}: {} (such as {})", cause.count,
                                   kind.first == Outcome::miss ? "missed" : "bypassed", kind.second, cause.example)) +
             "\n";
  }
  return lines;
}

Json RunSummary::json() const {
  Json fields = as_json(counters_);
  fields["miss_causes"] = fields["bypass_causes"] = Json::object();
  for (const auto& [kind, cause] : causes_)
    fields[fmt::format("{}_causes", name_of(kind.first))][kind.second] = cause.count;
  return fields;
}

}  // namespace clkiln
