#include "runtime/cache/store/store.h"
#include "tools/command/counters.h"
#include "tools/command/output.h"
#include "tools/command/subcommand.h"
#include "tools/lib/inspection/recorded_build.h"
#include "tools/lib/upkeep/journal_sums.h"

namespace clkiln {
namespace {

struct ListOptions {
  std::string application;
  std::string outcome;
  bool failed = false;
  bool json = false;
};

/// For each key, that of the latest build on record.
std::map<CacheKey, std::string> latest_outcomes(const CacheFolder& cache) {
  std::map<CacheKey, std::string> outcomes;
  for (const Event& event : read_journal(cache).recent) {
    if (event.outcome != Outcome::background || !outcomes.contains(event.key))
      outcomes[event.key] = name_of(event.outcome);
  }
  return outcomes;
}

int list(const ListOptions& given, const CacheFolder& cache) {
  std::vector<Strings> rows{{"KEY", "LAST USED", "SIZE", "BUILT IN", "APPLICATION", "STEP", "PROGRAM", "DEVICE"}};
  Json items = Json::array();
  auto outcomes = given.outcome.empty() ? std::map<CacheKey, std::string>() : latest_outcomes(cache);
  for (const StoredFile& file : stored_files(cache, Part::entries)) {
    if (outcomes[file.key] != given.outcome) continue;
    Strings row{short_key(file.key), readable_date(file.used_at), readable_size(file.bytes)};
    Json item{{"key", file.key},
              {"last_used", file.used_at.time_since_epoch() / 1s},
              {"bytes", file.bytes},
              {"damaged", false}};
    try {
      const auto entry = read_entry(cache, file.key);
      if (!entry || !is_chosen(given.application, entry->application)) continue;
      row.insert(row.end(), {readable_time(entry->build_time), entry->application, std::string(name_of(entry->step)),
                             entry->label.empty() ? "-" : entry->label, entry->device});
      item.update({{"build_ms", entry->build_time / 1ms},
                   {"application", entry->application},
                   {"step", name_of(entry->step)},
                   {"program", entry->label},
                   {"device", entry->device},
                   {"options", entry->options}});
    } catch (const Error&) {
      if (!given.application.empty()) continue;
      row.emplace_back("damaged");
      item["damaged"] = true;
    }
    rows.push_back(std::move(row));
    items.push_back(std::move(item));
  }
  if (given.json) fmt::print("{}", json_text(items));
  if (!given.json && rows.size() > 1) print_table(rows);
  return 0;
}

int list_failed(const ListOptions& given, const CacheFolder& cache) {
  std::vector<Strings> rows{{"KEY", "TRIED", "OUTCOME", "APPLICATION", "PROGRAM", "DEVICE"}};
  Json items = Json::array();
  for (const RecordedBuild& build : failed_builds(cache)) {
    if (!is_chosen(given.application, build.application)) continue;
    const std::string program = build.recipe ? build.recipe->label() : "";
    rows.push_back({short_key(build.key), readable_date(build.created_at), std::string(build.state_in_words()),
                    build.application, program.empty() ? "-" : program, build.device()});
    items.push_back({{"key", build.key},
                     {"time", build.created_at.time_since_epoch() / 1s},
                     {"outcome", build.state_in_words()},
                     {"application", build.application},
                     {"program", program},
                     {"device", build.device()}});
  }
  if (given.json) fmt::print("{}", json_text(items));
  if (!given.json && rows.size() > 1) print_table(rows);
  return 0;
}

}  // namespace

Work list_command(CLI::App& app) {
  const auto given = std::make_shared<ListOptions>();
  app.add_option("application,--application", given->application, "Only what this application built; a shell pattern");
  app.add_option("--outcome", given->outcome, "Only the entries whose latest build had this outcome")
      ->check(known_outcome);
  app.add_flag("--failed", given->failed, "List the builds that failed or never ended instead")->excludes("--outcome");
  app.add_flag("--json", given->json, "Print a JSON array");
  return [given](const Settings& settings, const Strings&) {
    return (given->failed ? list_failed : list)(*given, open_cache(settings));
  };
}

}  // namespace clkiln
