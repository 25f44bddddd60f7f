
#include "runtime/cache/ownership.h"
#include "runtime/cache/store/store.h"
#include "runtime/support/os/resources.h"
#include "runtime/support/os/system.h"
#include "tools/command/progress.h"
#include "tools/command/subcommand.h"
#include "tools/lib/scheduling/scheduler.h"
#include "tools/lib/transfer/transfer.h"
#include "tools/lib/upkeep/stored_files.h"

namespace clkiln {
namespace {

/// Any of its pieces may be what is wrong.
void remove_code(const CacheFolder& cache, const CacheKey& key) {
  remove_entry(cache, key);
  for (const std::string& name : names_of_uses(cache, key)) {
    for (const UsedPiece& piece : read_use(cache, name).value_or(Use()).pieces) cache.remove(Part::pieces, piece.key);
  }
}

/// Returns how many differ.
size_t rebuild_all(const Settings& settings, const CacheFolder& cache, bool remove) {
  using Result = JobReport::Result;
  const TemporaryFolder folder;  // what drivers keep of these builds is of no use
  std::map<std::string, size_t> counts;
  std::string notes;
  Scheduler scheduler(settings, allowed_cores());
  for (const StoredFile& file : stored_files(cache, Part::entries)) {
    const Job job = make_job(file.key, RebuildTask(), {.variables = {"XDG_CACHE_HOME=" + folder.path()}}, {});
    scheduler.add(job, [&, key = file.key](const JobReport& report) {
      const std::string outcome = report.result == Result::done      ? "equal"
                                  : report.result == Result::differs ? "wrong"
                                                                     : "skipped";
      const bool removed = remove && report.result == Result::differs;
      if (removed) remove_code(cache, key);
      if (report.result != Result::done)
        notes += fmt::format("{} {}: {}{}\n", outcome, key.substr(0, 16), printable(report.note),
                             removed ? "; removed" : "");
      ++counts[outcome];
    });
  }
  scheduler.on_progress = progress_bar("rebuilding");
  scheduler.run();
  fmt::print("{}{} entries rebuilt and equal, {} differ, {} skipped\n", notes, counts["equal"], counts["wrong"],
             counts["skipped"]);
  return counts["wrong"];
}

}  // namespace

Work verify_command(CLI::App& app) {
  struct Options {
    bool remove = false;
    bool rebuild = false;
  };
  const auto given = std::make_shared<Options>();
  app.add_flag("--remove", given->remove, "Remove what is damaged, or differs");
  app.add_flag("--rebuild", given->rebuild, "Also compile each entry again, and compare the code");
  return [given](const Settings& settings, const Strings&) {
    if (given->remove && settings.mode == Mode::readonly) fail("mode: it is readonly, and lets nothing be removed");
    const CacheFolder cache = open_cache(settings);
    size_t damaged = 0;
    bool all_removed = given->remove;
    const Tally tally = check_cache(cache, [&](const std::string& path, const Error& error) {
      ++damaged;
      const bool is_unread = dynamic_cast<const SystemError*>(&error) != nullptr;
      const bool removed = given->remove && !is_unread && is_our_file(Part::entries, path) && remove_file(path);
      all_removed = all_removed && removed;
      fmt::print("{}: {}{}\n", printable(path), printable(error.what()), removed ? "; removed" : "");
    });
    fmt::print("{} entries and {} recipes checked, {} damaged\n", tally.entries, tally.recipes, damaged);
    const size_t differing = given->rebuild ? rebuild_all(settings, cache, given->remove) : 0;
    return (damaged == 0 || all_removed) && differing == 0 ? 0 : 1;
  };
}

}  // namespace clkiln
