#include <sys/stat.h>

#include "runtime/cache/store.h"
#include "runtime/cache/upkeep.h"
#include "runtime/support/envelope.h"
#include "tools/bundle/bundle.h"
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

void import_member(const CacheFolder& cache, const BundleMember& member) {
  const std::string path = cache.path_of_key(member.part, member.key);
  if (member.part == "recipes") return cache.write(path, member.bytes);
  const auto entry = unseal<Entry>(member.bytes);
  const auto present = read_record<Entry>(path);
  if (!present || present->richness() < entry.richness()) write_entry(cache, entry);
}

}  // namespace

Work import_command(Arguments& arguments) {
  const std::string& path = arguments.text(
      "file", "The bundle to read. Its entries will run: take it only from where you would take a program", true);
  const bool& shared = arguments.flag("--shared", "Make the cache readable by all, to serve in readonly_dirs");
  return [&](const Settings& settings) {
    std::map<std::string, size_t> counts;
    read_bundle(path,
                [&](const BundleMember& member) { ++counts[member.part]; });  // nothing changes unless all is sound
    if (shared) umask(022);
    const CacheFolder cache = open_cache(settings);
    read_bundle(path, [&](const BundleMember& member) { import_member(cache, member); });
    keep_up(cache, settings.max_size);
    if (shared) {
      open_to_all(cache.root(), false);
      for (const char* part : {"entries", "recipes"}) open_to_all(cache.path(part), true);
    }
    fmt::print("{} entries and {} recipes imported\n", counts["entries"], counts["recipes"]);
    return 0;
  };
}

}  // namespace clkiln
