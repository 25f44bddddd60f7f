#include "runtime/cache/store.h"
#include "runtime/cache/upkeep.h"
#include "tools/command/subcommand.h"

namespace clkiln {

Work trim_command(Arguments& arguments) {
  const std::string& size =
      arguments.text("size,--max-size", "The size to trim to, such as 500M (the setting max_size)");
  return [&](const Settings& settings) {
    uint64_t limit = settings.max_size;
    try {
      if (!size.empty()) limit = parse_size(size);
    } catch (const Error& error) {
      throw UsageError(fmt::format("{}: {}", size, error.what()));
    }
    const CacheFolder cache = open_cache(settings);
    const Usage removed = evict(cache, limit);
    keep_up(cache, limit);
    fmt::print("{} entries removed, {}\n", removed.entries, readable_size(removed.bytes));
    return 0;
  };
}

}  // namespace clkiln
