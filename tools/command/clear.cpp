#include "runtime/cache/store/eviction.h"
#include "tools/command/subcommand.h"

namespace clkiln {

Work clear_command(CLI::App& /*app*/) {
  return [](const Settings& settings, const Strings&) {
    const Usage removed = clear(open_cache(settings));
    fmt::print("{} entries removed, {}\n", removed.entries, readable_size(removed.bytes));
    return 0;
  };
}

}  // namespace clkiln
