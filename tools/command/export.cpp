#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include "runtime/cache/store/bundle.h"
#include "runtime/cache/store/store.h"
#include "runtime/support/envelope.h"
#include "runtime/support/system.h"
#include "tools/command/subcommand.h"

namespace clkiln {
namespace {

struct ExportFilter {
  std::string application;
  Time since{};
};

/// Returns how many it gave to `sink`.
size_t export_part(const CacheFolder& cache, Part part, const ExportFilter& filter, const MemberSink& sink) {
  size_t count = 0;
  for (const StoredFile& file : stored_files(cache, part)) {
    const auto entry = status_of(cache.path(Part::entries, file.key));  // a recipe is as recent as its entry's last use
    if ((entry ? modified_at(*entry) : file.used_at) < filter.since) continue;
    const std::string path = cache.path(part, file.key);
    BundleMember member{part, file.key};
    try {
      member.bytes = File::must_open(path, O_RDONLY).read_all(max_unpacked_size + envelope_header_size);
      check_member(member);
    } catch (const Error& error) {
      warn(fmt::format("{} is left out: {}", path, error.what()));
      continue;
    }
    const auto application = [&] {
      return part == Part::entries ? unseal<Entry>(member.bytes).application
                                   : unseal<StoredRecipe>(member.bytes).application;
    };
    if (!filter.application.empty() && fnmatch(filter.application.c_str(), application().c_str(), 0) != 0) continue;
    sink(member);
    ++count;
  }
  return count;
}

}  // namespace

Work export_command(CLI::App& app) {
  struct Options {
    std::string path;
    std::string application;
    std::string age;
  };
  const auto given = std::make_shared<Options>();
  app.add_option("file", given->path, "The bundle to write")->required();
  app.add_option("--application", given->application, "Only what this application built; a shell pattern");
  app.add_option("--max-age", given->age, "Only what was used within this time, such as 7d");
  return [given](const Settings& settings, const Strings&) {
    ExportFilter filter{given->application};
    try {
      if (!given->age.empty()) filter.since = now() - parse_duration(given->age);
    } catch (const Error& error) {
      throw UsageError(fmt::format("--max-age {}: {}", given->age, error.what()));
    }
    const CacheFolder cache = open_cache(settings);
    if (const auto status = status_of(given->path); status && !S_ISREG(status->st_mode))
      fail("{}: not a regular file", given->path);
    size_t entries = 0;
    size_t recipes = 0;
    replace_file_by(real_path(given->path), [&](const File& file) {
      write_bundle(file.descriptor(), [&](const MemberSink& sink) {
        entries = export_part(cache, Part::entries, filter, sink);
        recipes = export_part(cache, Part::recipes, filter, sink);
      });
    });
    fmt::print("{} entries and {} recipes exported\n", entries, recipes);
    return 0;
  };
}

}  // namespace clkiln
