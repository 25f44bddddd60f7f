#include <unistd.h>

#include "runtime/cache/store.h"
#include "runtime/support/envelope.h"
#include "tools/bundle/bundle.h"
#include "tools/command/subcommand.h"

namespace clkiln {

Work verify_command(Arguments& arguments) {
  const bool& remove = arguments.flag("--remove", "Remove what is damaged");
  return [&](const Settings& settings) {
    const CacheFolder cache = open_cache(settings);
    size_t damaged = 0;
    const auto check_all = [&](const std::string& part) {
      const std::vector<StoredFile> files = stored_files(cache, part);
      for (const StoredFile& file : files) {
        const std::string path = cache.path_of_key(part, file.key);
        try {
          const auto bytes = read_file_if_present(path, max_unpacked_size + envelope_header_size);
          if (bytes) check_member({part, file.key, *bytes});
        } catch (const Error& error) {
          ++damaged;
          fmt::print("{}: {}{}\n", printable(path), printable(error.what()),
                     remove && unlink(path.c_str()) == 0 ? "; removed" : "");
        }
      }
      return files.size();
    };
    const size_t entries = check_all("entries");
    const size_t recipes = check_all("recipes");
    fmt::print("{} entries and {} recipes checked, {} damaged\n", entries, recipes, damaged);
    return damaged == 0 || remove ? 0 : 1;
  };
}

}  // namespace clkiln
