#include <unistd.h>

#include "runtime/cache/spool.h"
#include "runtime/cache/store.h"
#include "tools/command/subcommand.h"

namespace clkiln {

Work clear_command(Arguments& /*arguments*/) {
  return [](const Settings& settings) {
    const CacheFolder cache = open_cache(settings);
    // Only files with our own kind of name go: cache_dir may point at a folder that holds more.
    for (const std::string& key : list_folder(cache.path("spool"))) {
      if (is_key(key)) unlink(job_path(cache, key).c_str());
    }
    const Usage removed = evict(cache, 0);
    for (const char* part : {"recipes", "headers"}) {
      for (const StoredFile& file : stored_files(cache, part)) unlink(cache.path_of_key(part, file.key).c_str());
    }
    fmt::print("{} entries removed, {}\n", removed.entries, readable_size(removed.bytes));
    return 0;
  };
}

}  // namespace clkiln
