#include <unistd.h>

#include "runtime/cache/spool.h"
#include "runtime/cache/store.h"
#include "runtime/support/envelope.h"
#include "tools/bundle/bundle.h"
#include "tools/command/subcommand.h"
#include "tools/common/process_pool.h"
#include "tools/common/progress.h"
#include "tools/common/rebuilding.h"

namespace clkiln {
namespace {

/// Returns how many differ.
size_t rebuild_all(const CacheFolder& cache, bool remove) {
  const TemporaryFolder folder;
  Strings variables = worker_environment(cache);
  assign(variables, "XDG_CACHE_HOME", folder.path());  // what drivers keep of these builds is of no use
  const std::vector<StoredFile> files = stored_files(cache, "entries");
  std::map<std::string, size_t> counts;
  std::string notes;
  {
    Progress progress("rebuilding", files.size());
    ProcessPool pool(allowed_cores());
    for (const StoredFile& file : files) {
      const std::string note = folder.path() + "/" + file.key;
      pool.start({{worker_path(), "rebuild", file.key, note}, variables}, [&, note](int status) {
        const std::string outcome = status == 0 ? "equal" : status == rebuilding_differs ? "wrong" : "skipped";
        const bool removed = remove && status == rebuilding_differs;
        if (removed) remove_entry(cache, file.key);
        const std::string reason =
            read_file_if_present(note).value_or(fmt::format("the worker ended with status {}", status));
        if (status != 0)
          notes += fmt::format("{} {}: {}{}\n", outcome, file.key.substr(0, 16), printable(reason),
                               removed ? "; removed" : "");
        ++counts[outcome];
        progress.advance();
      });
    }
    pool.finish();
  }
  fmt::print("{}{} entries rebuilt and equal, {} differ, {} skipped\n", notes, counts["equal"], counts["wrong"],
             counts["skipped"]);
  return counts["wrong"];
}

}  // namespace

Work verify_command(Arguments& arguments) {
  const bool& remove = arguments.flag("--remove", "Remove what is damaged, or differs");
  const bool& rebuild = arguments.flag("--rebuild", "Also compile each entry again, and compare the code");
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
    const size_t differing = rebuild ? rebuild_all(cache, remove) : 0;
    return (damaged == 0 || remove) && differing == 0 ? 0 : 1;
  };
}

}  // namespace clkiln
