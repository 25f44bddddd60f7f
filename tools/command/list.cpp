#include "runtime/cache/store/store.h"
#include "tools/command/counters.h"
#include "tools/command/output.h"
#include "tools/command/subcommand.h"
#include "tools/lib/inspection/recorded_build.h"
#include "tools/lib/os/terminal.h"
#include "tools/lib/upkeep/all_uses.h"
#include "tools/lib/upkeep/journal_sums.h"
#include "tools/lib/upkeep/stored_files.h"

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

/// What a line says.
struct Listed {
  /// With the time of the application's last use, and the size of its pieces too.
  StoredFile file;
  /// Empty for a guess.
  std::string application;
  /// Nothing if it is damaged.
  std::optional<EntryHeading> heading;
  Duration time_of_pieces{};

  Strings row() const {
    Strings cells{short_key(file.key), readable_date(file.used_at), readable_size(file.bytes)};
    if (!heading) cells.emplace_back("damaged");
    if (heading)
      cells.insert(cells.end(), {readable_time(heading->build_time + time_of_pieces),
                                 application.empty() ? "-" : application, std::string(name_of(heading->step)),
                                 heading->label.empty() ? "-" : heading->label, heading->device});
    return cells;
  }

  Json item() const {
    Json fields;
    fields["key"] = file.key;
    fields["last_used"] = file.used_at.time_since_epoch() / 1s;
    fields["bytes"] = file.bytes;
    fields["damaged"] = !heading;
    if (!heading) return fields;
    fields["build_ms"] = (heading->build_time + time_of_pieces) / 1ms;
    fields["application"] = application;
    fields["step"] = name_of(heading->step);
    fields["program"] = heading->label;
    fields["device"] = heading->device;
    fields["options"] = heading->options;
    return fields;
  }
};

/// One for each entry and each application that has used it, the latest first. They have no headings yet.
std::vector<Listed> lines_for(const CacheFolder& cache) {
  std::map<CacheKey, std::map<std::string, DatedUse>> uses;
  for (DatedUse& dated : all_uses(cache)) {
    auto& of_entry = uses[dated.use.entry];
    const std::string application = dated.use.owner.application;
    of_entry.try_emplace(application, std::move(dated));
  }
  std::vector<Listed> lines;
  for (const StoredFile& file : stored_files(cache, Part::entries)) {
    if (!uses.contains(file.key)) lines.push_back({file});
    for (const auto& [application, dated] : uses[file.key]) {
      Listed& line = lines.emplace_back(Listed{file, application});
      line.file.used_at = dated.used_at;
      line.time_of_pieces = dated.use.time_of_pieces();
      for (const UsedPiece& piece : dated.use.pieces)
        line.file.bytes += status_of(cache.path(Part::pieces, piece.key)).value_or(FileStatus()).size;
    }
  }
  std::ranges::stable_sort(lines, std::greater(), [](const Listed& line) { return line.file.used_at; });
  return lines;
}

int list(const ListOptions& given, const CacheFolder& cache) {
  std::vector<Strings> rows{{"KEY", "LAST USED", "SIZE", "BUILT IN", "APPLICATION", "STEP", "PROGRAM", "DEVICE"}};
  Json items = Json::array();
  auto outcomes = given.outcome.empty() ? std::map<CacheKey, std::string>() : latest_outcomes(cache);
  for (Listed& listed : lines_for(cache)) {
    if (!given.outcome.empty() && outcomes[listed.file.key] != given.outcome) continue;
    if (!is_chosen(given.application, listed.application)) continue;
    try {
      listed.heading = read_heading(cache, listed.file.key);
      if (!listed.heading) continue;
    } catch (const Error&) {
      listed.heading.reset();
    }
    if (given.json)
      items.push_back(listed.item());
    else
      rows.push_back(listed.row());
  }
  if (given.json) fmt::print("{}", json_text(items));
  if (!given.json && rows.size() > 1) fmt::print("{}", table_within(width_of_output(), rows));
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
  if (!given.json && rows.size() > 1) fmt::print("{}", table_within(width_of_output(), rows));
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
