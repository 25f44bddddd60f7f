#include "runtime/cache/key/explanation.h"
#include "tools/command/counters.h"
#include "tools/command/output.h"
#include "tools/command/subcommand.h"
#include "tools/lib/os/terminal.h"
#include "tools/lib/upkeep/journal_sums.h"

namespace clkiln {
namespace {

struct ExplainOptions {
  std::string application;
  std::string outcome;
  double count = 50;
  bool verbose = false;
  bool json = false;
};

std::string reason_for(const Event& event, bool whole) {
  Event said = event;
  if (const Strings& further = event.further_changes; whole && !further.empty())
    said.reason = replace_all(event.reason, count_of_further_changes(further.size()), join(further, "; "));
  if (event.was_loaded() && !event.follows_harmless_edit) said.add_reason("unchanged");
  if (event.was_loaded()) said.add_reason("building it took " + readable_time(event.recorded_duration));
  if (event.was_loaded() && event.time_after_build > 0s)
    said.add_reason(readable_time(event.time_after_build) + " went into compiling after the build");
  return said.reason;
}

Json item_for(const Event& event) {
  return {{"time", event.time.time_since_epoch() / 1s},
          {"application", event.application},
          {"step", name_of(event.step)},
          {"program", event.label},
          {"outcome", name_of(event.outcome)},
          {"cause", event.cause},
          {"reason", reason_for(event, true)},
          {"duration_ms", event.duration / 1.0ms},
          {"waited_ms", event.waited / 1.0ms},
          {"key", event.key},
          {"device", event.device},
          {"options", event.options},
          {"code", event.code},
          {"errors", event.errors}};
}

Strings row_for(const Event& event, bool verbose) {
  std::string reason = reason_for(event, verbose);
  if (verbose)
    reason += fmt::format(" [key {}; {}; options: {}]", event.key.substr(0, 16), event.device, event.options);
  return {readable_date(event.time),
          event.application,
          fmt::format("{} {}", name_of(event.step), event.label),
          std::string(name_of(event.outcome)),
          readable_time(event.duration),
          reason};
}

int explain(const ExplainOptions& given, const CacheFolder& cache) {
  std::vector<Event> events = with_late_compiles_in_builds(read_journal(cache).recent);
  const bool any = !events.empty();
  std::erase_if(events, [&](const Event& event) {
    return (event.outcome == Outcome::background && event.reason.empty()) ||
           !is_chosen(given.application, event.application) ||
           (!given.outcome.empty() && name_of(event.outcome) != given.outcome);
  });
  events.erase(events.begin(), events.end() - std::min(std::ssize(events), static_cast<ptrdiff_t>(given.count)));
  Json items = Json::array();
  std::vector<Strings> rows;
  for (const Event& event : events)
    given.json ? items.push_back(item_for(event)) : rows.push_back(row_for(event, given.verbose));
  if (given.json)
    fmt::print("{}", json_text(items));
  else if (events.empty())
    std::puts(any ? "No builds are on record that fit."
                  : "No builds are on record. Run an application with: clkiln run -- APP");
  fmt::print("{}", table_within(width_of_output(), rows));
  return 0;
}

}  // namespace

Work explain_command(CLI::App& app) {
  const auto given = std::make_shared<ExplainOptions>();
  app.add_option("application,--application", given->application, "Only this application's builds; a shell pattern");
  app.add_option("--outcome", given->outcome, "Only the builds with this outcome")->check(known_outcome);
  app.add_option("-n,--last", given->count, "How many builds to show (50)")->check(not_negative)->type_name("N");
  app.add_flag("-v,--verbose", given->verbose, "Name every change, and add each build's key, device and options");
  app.add_flag("--json", given->json, "Print a JSON array");
  return [given](const Settings& settings, const Strings&) { return explain(*given, open_cache(settings)); };
}

}  // namespace clkiln
