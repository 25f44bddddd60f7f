#include "runtime/cache/journal/journal.h"
#include "tools/command/output.h"
#include "tools/command/subcommand.h"

namespace clkiln {

Work explain_command(CLI::App& app) {
  struct Options {
    std::string application;
    double count = 50;
    bool verbose = false;
  };
  const auto given = std::make_shared<Options>();
  app.add_option("application", given->application, "Only this application's builds");
  app.add_option("-n,--last", given->count, "How many builds to show (50)")->check(not_negative)->type_name("N");
  app.add_flag("-v,--verbose", given->verbose, "Add each build's key, device and options");
  return [given](const Settings& settings, const Strings&) {
    std::vector<Event> events = read_journal(open_cache(settings)).recent;
    std::erase_if(events, [&](const Event& event) {
      return (event.outcome == Outcome::background && event.reason.empty()) ||
             (!given->application.empty() && event.application != given->application);
    });
    events.erase(events.begin(), events.end() - std::min(std::ssize(events), static_cast<ptrdiff_t>(given->count)));
    if (events.empty()) std::puts("No builds are on record. Run an application with: clkiln run -- APP");
    std::vector<Strings> rows;
    for (const Event& event : events) {
      std::string reason = event.reason;
      if (event.outcome == Outcome::hit) {
        reason += fmt::format("{}unchanged; building it took {}", reason.empty() ? "" : "; ",
                              readable_time(event.recorded_duration));
      }
      if (given->verbose)
        reason += fmt::format(" [key {}; {}; options: {}]", event.key.substr(0, 16), event.device, event.options);
      rows.push_back({readable_date(event.time), event.application,
                      fmt::format("{} {}", name_of(event.step), event.label), std::string(name_of(event.outcome)),
                      readable_time(event.duration), reason});
    }
    print_table(rows);
    return 0;
  };
}

}  // namespace clkiln
