#include <sys/stat.h>

#include "runtime/cache/store/bundle.h"
#include "runtime/cache/upkeep.h"
#include "tools/command/subcommand.h"

namespace clkiln {
namespace {

void open_to_all(const std::string& path, bool with_content) {
  const auto status = status_of(path);
  if (!status) return;
  if (chmod(path.c_str(), S_ISDIR(status->st_mode) ? 0755 : 0644) != 0) fail_errno(path);
  if (!with_content) return;
  for (const std::string& name : list_folder(path)) open_to_all(path + "/" + name, true);
}

}  // namespace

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
    std::map<Part, size_t> counts;
    read_bundle(given->path,
                [&](const BundleMember& member) { ++counts[member.part]; });  // nothing changes unless all is sound
    if (given->shared) umask(022);
    const CacheFolder cache = open_cache(settings);
    read_bundle(given->path, [&](const BundleMember& member) { import_member(cache, member); });
    keep_up(cache, settings.max_size);
    if (given->shared) {
      open_to_all(cache.root(), false);
      for (const Part part : {Part::entries, Part::recipes}) open_to_all(cache.path(part), true);
    }
    fmt::print("{} entries and {} recipes imported\n", counts[Part::entries], counts[Part::recipes]);
    return 0;
  };
}

}  // namespace clkiln
