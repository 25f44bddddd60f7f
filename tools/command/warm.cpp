#include "runtime/cache/store/bundle.h"
#include "runtime/jobs/finisher.h"
#include "runtime/jobs/warming.h"
#include "runtime/machine/loader.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "runtime/support/system.h"
#include "tools/command/progress.h"
#include "tools/command/subcommand.h"

namespace clkiln {
namespace {

struct WarmOptions {
  std::string bundle;
  double jobs = allowed_cores();
  bool if_changed = false;
};

std::string installed_drivers(const Settings& settings) {
  Identities identities(open_loader(), settings.cache_dir);
  std::string text;
  for (const Device& device : identities.identify(all_devices(open_loader())))
    text += fmt::format("{} {}\n", device.driver->build, device.identity);
  if (text.empty()) fail("there is no OpenCL device");
  return text;
}

int warm(const WarmOptions& given, const Settings& settings) {
  using Result = JobReport::Result;
  if (given.jobs < 1) throw UsageError("-j must be at least 1");
  if (settings.mode == Mode::off || settings.mode == Mode::readonly) fail("mode: it lets nothing be stored");
  const CacheFolder cache = open_cache(settings);
  Scheduler scheduler(settings, static_cast<unsigned>(given.jobs));
  const std::string drivers = installed_drivers(settings);
  if (given.if_changed && exists(cache.path(Part::warmed, digest(drivers)))) return 0;

  WarmingJobs warming(destination_of(settings));
  if (given.bundle.empty()) {
    warming.add_all_of(cache);
  } else {
    read_bundle(given.bundle, [&](const BundleMember& member) {
      if (member.part == Part::recipes) warming.add(unseal<StoredRecipe>(member.bytes));
    });
  }
  std::map<Result, size_t> counts;
  std::string notes;
  for (const Job& job : warming.jobs) {
    scheduler.add(job, [&, &stored = std::get<WarmTask>(job.task).stored](const JobReport& report) {
      ++counts[report.result];
      if (report.note.empty()) return;
      const char* outcome = report.result == Result::done      ? "built on some devices only:"
                            : report.result == Result::skipped ? "skipped"
                                                               : "failed";
      notes += printable(fmt::format("{} {} {} of {}: {}", outcome, name_of(stored.recipe.step), stored.recipe.label(),
                                     stored.application, report.note)) +
               "\n";
    });
  }
  scheduler.on_progress = progress_bar("warming");
  scheduler.run();
  fmt::print("{}{} built or up to date, {} skipped, {} failed\n", notes, counts[Result::done], counts[Result::skipped],
             counts[Result::failed]);
  cache.write(Part::warmed, digest(drivers), drivers);
  flush(settings, scheduler);
  return counts[Result::failed] == 0 ? 0 : 1;
}

}  // namespace

Work warm_command(CLI::App& app) {
  const auto given = std::make_shared<WarmOptions>();
  app.add_option("file", given->bundle, "Take the recipes from this bundle instead of the cache");
  app.add_option("-j,--jobs", given->jobs, "How many builds at once (the allowed cores)")
      ->check(not_negative)
      ->type_name("N");
  app.add_flag("--if-changed", given->if_changed, "Do nothing unless a driver has changed since the last time");
  return [given](const Settings& settings, const Strings&) { return warm(*given, settings); };
}

}  // namespace clkiln
