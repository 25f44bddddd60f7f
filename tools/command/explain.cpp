#include "runtime/cache/journal.h"
#include "tools/command/output.h"
#include "tools/command/subcommand.h"

namespace clkiln {

Work explain_command(Arguments& arguments) {
  const std::string& application = arguments.text("application", "Only this application's builds");
  const double& count = arguments.number("-n,--last", "How many builds to show (50)", 50);
  const bool& verbose = arguments.flag("-v,--verbose", "Add each build's key, device and options");
  return [&](const Settings& settings) {
    std::vector<Event> events = read_journal(open_cache(settings)).recent;
    std::erase_if(events, [&](const Event& event) {
      return (event.outcome == Outcome::background && event.reason.empty()) ||
             (!application.empty() && event.application != application);
    });
    events.erase(events.begin(), events.end() - std::min(std::ssize(events), static_cast<ptrdiff_t>(count)));
    if (events.empty()) std::puts("No builds are on record. Run an application with: clkiln run -- APP");
    std::vector<Strings> rows;
    for (const Event& event : events) {
      std::string reason = event.reason;
      if (event.outcome == Outcome::hit) {
        reason += fmt::format("{}unchanged; building it took {}", reason.empty() ? "" : "; ",
                              readable_time(event.recorded_microseconds));
      }
      if (verbose)
        reason += fmt::format(" [key {}; {}; options: {}]", event.key.substr(0, 16), event.device, event.options);
      rows.push_back({readable_date(event.time), event.application,
                      fmt::format("{} {}", name_of(event.step), event.label), std::string(name_of(event.outcome)),
                      readable_time(event.microseconds), reason});
    }
    print_table(rows);
    return 0;
  };
}

}  // namespace clkiln
