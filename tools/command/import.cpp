#include "runtime/cache/store/transfer.h"
#include "tools/command/subcommand.h"

namespace clkiln {

Work import_command(CLI::App& app) {
  struct Options {
    std::string path;
    bool shared = false;
  };
  const auto given = std::make_shared<Options>();
  app.add_option("file", given->path,
                 "The bundle to read. Its entries will run: take it only from where you would take a program")
      ->required();
  app.add_flag("--shared", given->shared, "Make the cache readable by all, to serve in readonly_dirs");
  return [given](const Settings& settings, const Strings&) {
    const Tally tally = import_bundle(CacheFolder(settings.cache_dir), given->path, settings.max_size, given->shared);
    fmt::print("{}", tally.text("imported"));
    return 0;
  };
}

}  // namespace clkiln
