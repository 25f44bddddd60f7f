#include "runtime/cache/upkeep.h"
#include "tools/command/subcommand.h"

namespace clkiln {

Work trim_command(CLI::App& app) {
  struct Options {
    std::string size;
  };
  const auto given = std::make_shared<Options>();
  app.add_option("size,--max-size", given->size, "The size to trim to, such as 500M (the setting max_size)");
  return [given](const Settings& settings, const Strings&) {
    uint64_t limit = settings.max_size;
    try {
      if (!given->size.empty()) limit = parse_size(given->size);
    } catch (const Error& error) {
      throw UsageError(fmt::format("{}: {}", given->size, error.what()));
    }
    const Usage removed = keep_up(open_cache(settings), limit, true);
    fmt::print("{} entries removed, {}\n", removed.entries, readable_size(removed.bytes));
    return 0;
  };
}

}  // namespace clkiln
