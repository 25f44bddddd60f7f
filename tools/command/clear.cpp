#include "tools/command/subcommand.h"
#include "tools/lib/upkeep/eviction.h"

namespace clkiln {

Work clear_command(CLI::App& /*app*/) {
  return [](const Settings& settings, const Strings&) {
    if (settings.mode == Mode::readonly) fail("mode: it is readonly, and lets nothing be removed");
    const Usage removed = clear(open_cache(settings));
    fmt::print("{} entries removed, {}\n", removed.entries, readable_size(removed.bytes));
    return 0;
  };
}

}  // namespace clkiln
