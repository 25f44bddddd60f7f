#include "runtime/support/os/streams.h"
#include "tools/command/subcommand.h"
#include "tools/lib/upkeep/eviction.h"
#include "tools/lib/upkeep/upkeep.h"

namespace clkiln {

Work trim_command(CLI::App& app) {
  struct Options {
    std::string size;
    std::string age;
  };
  const auto given = std::make_shared<Options>();
  app.add_option("size,--max-size", given->size, "The size to trim to, such as 500M (the setting max_size)");
  app.add_option("--max-age", given->age, "Also remove what was not used within this time, such as 14d");
  return [given](const Settings& settings, const Strings&) {
    const uint64_t limit = given->size.empty() ? settings.max_size : parsed(parse_size, "", given->size);
    const Time since = given->age.empty() ? Time() : now() - parsed(parse_duration, "--max-age ", given->age);
    if (settings.mode == Mode::readonly) {
      warn("mode: it is readonly, so nothing is removed");
      return 0;
    }
    const CacheFolder cache = open_cache(settings);
    const Usage old = given->age.empty() ? Usage() : expire(cache, since);
    Usage removed = keep_up(cache, limit, true);
    removed = {removed.entries + old.entries, removed.bytes + old.bytes};
    fmt::print("{} entries removed, {}\n", removed.entries, readable_size(removed.bytes));
    return 0;
  };
}

}  // namespace clkiln
