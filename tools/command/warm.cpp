#include "runtime/cache/store/start_files.h"
#include "runtime/cache/store/store.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/resources.h"
#include "runtime/support/os/system.h"
#include "tools/command/progress.h"
#include "tools/command/subcommand.h"
#include "tools/lib/machine/absent_devices.h"
#include "tools/lib/machine/loader.h"
#include "tools/lib/scheduling/finisher.h"
#include "tools/lib/scheduling/warming.h"
#include "tools/lib/transfer/bundle.h"

namespace clkiln {
namespace {

struct WarmOptions {
  std::string bundle;
  std::string targets;
  Strings descriptions;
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

void add_descriptions(std::vector<ProbeResult>& all, const std::string& bundle) {
  read_bundle(bundle, [&](const BundleMember& member) {
    if (member.part == Part::probes) all.push_back(unseal<ProbeResult>(member.bytes));
  });
}

std::vector<ProbeResult> absent_devices(const WarmOptions& given, const Settings& settings, const CacheFolder& cache) {
  if (given.targets.empty()) return {};
  std::vector<ProbeResult> described;
  for (const std::string& path : given.descriptions) add_descriptions(described, path);
  if (!given.bundle.empty()) add_descriptions(described, given.bundle);
  for (const StoredFile& file : stored_files(cache, Part::probes)) {
    if (auto probed = read_record<ProbeResult>(cache.path(Part::probes, file.key))) described.push_back(*probed);
  }
  return devices_to_warm(settings, given.targets, described);
}

int warm(const WarmOptions& given, const Settings& settings) {
  using Result = JobReport::Result;
  if (given.jobs < 1) throw UsageError("-j must be at least 1");
  if (!settings.stores()) fail("mode: it lets nothing be stored");
  const CacheFolder cache = open_cache(settings);
  place_start_files(settings);
  Scheduler scheduler(settings, static_cast<unsigned>(given.jobs));
  const std::vector<ProbeResult> absent = absent_devices(given, settings, cache);
  std::string drivers = absent.empty() ? installed_drivers(settings) : "";
  for (const ProbeResult& one : absent) drivers += digest(pack(one)) + "\n";
  if (given.if_changed && exists(cache.path(Part::warmed, digest(drivers)))) return 0;

  WarmingJobs warming(destination_of(settings), absent);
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
  cache.write(Part::warmed, digest(drivers), "");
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
  auto* targets =
      app.add_option("--target", given->targets, "Build for these absent GPUs instead, such as bmg or gfx1100");
  app.add_option("--devices", given->descriptions, "A bundle that describes them, from `export --devices-only`")
      ->allow_extra_args(false)
      ->needs(targets);
  app.add_flag("--if-changed", given->if_changed, "Do nothing unless a driver has changed since the last time");
  return [given](const Settings& settings, const Strings&) { return warm(*given, settings); };
}

}  // namespace clkiln
