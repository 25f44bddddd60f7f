#include "runtime/support/os/streams.h"
#include "tools/command/subcommand.h"
#include "tools/lib/upkeep/eviction.h"
#include "tools/lib/upkeep/forgetting.h"
#include "tools/lib/upkeep/stored_files.h"
#include "tools/lib/upkeep/upkeep.h"

namespace clkiln {

namespace {

Usage trim_all(const CacheFolder& cache, Time since, uint64_t limit) {
  const Usage old = since == Time() ? Usage() : expire(cache, since);
  const Usage too_many = keep_up(cache, limit, true);
  return {old.entries + too_many.entries, old.bytes + too_many.bytes};
}

}  // namespace

Work trim_command(CLI::App& app) {
  struct Options {
    std::string size;
    std::string age;
    std::string application;
  };
  const auto given = std::make_shared<Options>();
  app.add_option("size,--max-size", given->size, "The size to trim to, such as 500M (the setting max_size)");
  app.add_option("--max-age", given->age, "Also remove what was not used within this time, such as 14d");
  app.add_option("--application", given->application,
                 "Only the entries of this application, and all of them without a size or an age; a shell pattern")
      ->check(not_empty);
  return [given](const Settings& settings, const Strings&) {
    const uint64_t limit = given->size.empty() ? settings.max_size : parsed(parse_size, "", given->size);
    const Time since = given->age.empty() ? Time() : now() - parsed(parse_duration, "--max-age ", given->age);
    if (settings.mode == Mode::readonly) {
      warn("mode: it is readonly, so nothing is removed");
      return 0;
    }
    const CacheFolder cache = open_cache(settings);
    const bool has_limit = !given->size.empty() || !given->age.empty();
    const Usage removed = given->application.empty()
                              ? trim_all(cache, since, limit)
                              : forget(cache, given->application, {since, has_limit ? limit : 0});
    fmt::print("{} entries removed, {}\n", removed.entries, readable_size(removed.bytes));
    return 0;
  };
}

}  // namespace clkiln
