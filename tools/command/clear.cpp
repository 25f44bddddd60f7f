#include "tools/command/subcommand.h"
#include "tools/lib/upkeep/eviction.h"
#include "tools/lib/upkeep/forgetting.h"
#include "tools/lib/upkeep/stored_files.h"

namespace clkiln {

Work clear_command(CLI::App& app) {
  const auto application = std::make_shared<std::string>();
  app.add_option("--application", *application, "Only what this application has left; a shell pattern")
      ->check(not_empty);
  return [application](const Settings& settings, const Strings&) {
    if (settings.mode == Mode::readonly) fail("mode: it is readonly, and lets nothing be removed");
    const CacheFolder cache = open_cache(settings);
    const Usage removed = application->empty() ? clear(cache) : forget(cache, *application);
    fmt::print("{} entries removed, {}\n", removed.entries, readable_size(removed.bytes));
    return 0;
  };
}

}  // namespace clkiln
