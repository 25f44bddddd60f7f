#include "runtime/cache/store/transfer.h"
#include "tools/command/subcommand.h"

namespace clkiln {

Work export_command(CLI::App& app) {
  struct Options {
    std::string path;
    std::string application;
    std::string age;
  };
  const auto given = std::make_shared<Options>();
  app.add_option("file", given->path, "The bundle to write")->required();
  app.add_option("--application", given->application, "Only what this application built; a shell pattern");
  app.add_option("--max-age", given->age, "Only what was used within this time, such as 7d");
  return [given](const Settings& settings, const Strings&) {
    ExportFilter filter{given->application};
    try {
      if (!given->age.empty()) filter.since = now() - parse_duration(given->age);
    } catch (const Error& error) {
      throw UsageError(fmt::format("--max-age {}: {}", given->age, error.what()));
    }
    const auto [entries, recipes] = export_bundle(open_cache(settings), given->path, filter);
    fmt::print("{} entries and {} recipes exported\n", entries, recipes);
    return 0;
  };
}

}  // namespace clkiln
