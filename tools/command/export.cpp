#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include "runtime/cache/store.h"
#include "runtime/support/envelope.h"
#include "runtime/support/system.h"
#include "tools/bundle/bundle.h"
#include "tools/command/subcommand.h"

namespace clkiln {
namespace {

struct ExportFilter {
  std::string application;
  int64_t since = 0;
};

/// Returns how many it gave to `sink`.
size_t export_part(const CacheFolder& cache, const std::string& part, const ExportFilter& filter,
                   const MemberSink& sink) {
  size_t count = 0;
  for (const StoredFile& file : stored_files(cache, part)) {
    const auto entry =
        status_of(cache.path_of_key("entries", file.key));  // a recipe is as recent as its entry's last use
    if ((entry ? modified_at(*entry) : file.used_at) < filter.since) continue;
    const std::string path = cache.path_of_key(part, file.key);
    BundleMember member{part, file.key};
    try {
      member.bytes = File::must_open(path, O_RDONLY).read_all(max_unpacked_size + envelope_header_size);
      check_member(member);
    } catch (const Error& error) {
      warn(fmt::format("{} is left out: {}", path, error.what()));
      continue;
    }
    const auto application = [&] {
      return part == "entries" ? unseal<Entry>(member.bytes).application
                               : unseal<StoredRecipe>(member.bytes).application;
    };
    if (!filter.application.empty() && fnmatch(filter.application.c_str(), application().c_str(), 0) != 0) continue;
    sink(member);
    ++count;
  }
  return count;
}

}  // namespace

Work export_command(Arguments& arguments) {
  const std::string& path = arguments.text("file", "The bundle to write", true);
  const std::string& application = arguments.text("--application", "Only what this application built; a shell pattern");
  const std::string& age = arguments.text("--max-age", "Only what was used within this time, such as 7d");
  return [&](const Settings& settings) {
    ExportFilter filter{application};
    try {
      if (!age.empty()) filter.since = now_microseconds() - parse_duration(age);
    } catch (const Error& error) {
      throw UsageError(fmt::format("--max-age {}: {}", age, error.what()));
    }
    const CacheFolder cache = open_cache(settings);
    if (const auto status = status_of(path); status && !S_ISREG(status->st_mode)) fail("{}: not a regular file", path);
    size_t entries = 0;
    size_t recipes = 0;
    replace_file_by(real_path(path), [&](const File& file) {
      write_bundle(file.descriptor(), [&](const MemberSink& sink) {
        entries = export_part(cache, "entries", filter, sink);
        recipes = export_part(cache, "recipes", filter, sink);
      });
    });
    fmt::print("{} entries and {} recipes exported\n", entries, recipes);
    return 0;
  };
}

}  // namespace clkiln
