#include "tools/command/subcommand.h"
#include "tools/lib/transfer/transfer.h"
#include "tools/lib/upkeep/start_files.h"

namespace clkiln {

Work import_command(CLI::App& app) {
  struct Options {
    std::string path;
    bool shared = false;
    bool require_signature = false;
  };
  const auto given = std::make_shared<Options>();
  app.add_option("file", given->path,
                 "The bundle to read, or - for the standard input. Its entries will run: take it only from where you "
                 "would take a program")
      ->required();
  app.add_flag("--shared", given->shared, "Make the cache readable by all, to serve in readonly_dirs");
  app.add_flag("--require-signature", given->require_signature, "Refuse a bundle that none of trusted_keys has signed");
  return [given](const Settings& settings, const Strings&) {
    ImportRules rules{settings.stores() ? std::optional(settings.max_size) : std::nullopt, given->shared};
    if (given->require_signature && settings.remote.signing_key.empty() && settings.remote.trusted_keys.empty())
      fail("trusted_keys: there are none to check the signature with");
    if (given->require_signature) rules.trusted.emplace(settings.remote.signing_key, settings.remote.trusted_keys);
    const Tally tally = import_bundle(CacheFolder(settings.cache_dir), given->path, rules);
    place_start_files(settings);
    fmt::print("{}", tally.text("imported"));
    return 0;
  };
}

}  // namespace clkiln
