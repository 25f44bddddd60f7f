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
#include "tools/lib/scheduling/shards.h"
#include "tools/lib/scheduling/warming.h"
#include "tools/lib/transfer/bundle.h"
#include "tools/lib/upkeep/start_files.h"
#include "tools/lib/upkeep/stored_files.h"

namespace clkiln {
namespace {

struct WarmOptions {
  std::string bundle;
  std::string shard;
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

Sharding::Share share_of_bundle(const std::string& bundle, const Shard& shard) {
  Sharding sharding;
  read_bundle(bundle, [&](const BundleMember& member) {
    if (member.part == Part::recipes) sharding.add(stem_of(member.key), unseal<StoredRecipe>(member.bytes));
    if (member.part == Part::entries) sharding.add_time(stem_of(member.key), open_entry(member.bytes).build_time);
    for (const PlanStep& step : member.part == Part::plans ? unseal<Plan>(member.bytes).steps : std::vector<PlanStep>())
      sharding.add_time(stem_of(step.key), step.build_time);
  });
  return sharding.share_of(shard);
}

/// At once, since a scheduler may kill the job that these lines are the log of.
void print_now(const std::string& line) {
  fmt::print("{}\n", printable(line));
  std::fflush(stdout);
}

void add_recipes(WarmingJobs& warming, const std::string& bundle, const std::optional<Shard>& shard) {
  const Sharding::Share share = shard ? share_of_bundle(bundle, *shard) : Sharding::Share();
  read_bundle(bundle, [&](const BundleMember& member) {
    if (member.part == Part::recipes && (!shard || share.holds(stem_of(member.key))))
      warming.add(unseal<StoredRecipe>(member.bytes));
  });
  if (!shard) return;
  print_now(fmt::format("shard {}/{} takes {} recipes, with {} of the recorded {}", shard->index, shard->count,
                        warming.jobs.size(), readable_time(share.time), readable_time(share.time_of_all)));
}

class WarmingTally {
 public:
  explicit WarmingTally(std::optional<Shard> shard) : shard_(shard) {}

  void add(const StoredRecipe& stored, const JobReport& report) {
    ++counts_[report.result];
    built_.insert(report.keys.begin(), report.keys.end());
    if (report.result == Result::done && report.keys.empty()) found_.push_back(report.found_keys);
    for (size_t i = 0; shard_ && i < report.keys.size(); ++i)
      print_now(fmt::format("built {:.16} {} of {}", report.keys[i], report.labels.at(i), stored.owner.application));
    if (report.note.empty()) return;
    const char* outcome = report.result == Result::done      ? "built on some devices only:"
                          : report.result == Result::skipped ? "skipped"
                                                             : "failed";
    notes_ += printable(fmt::format("{} {} {} of {}: {}", outcome, name_of(stored.recipe.step), stored.recipe.label(),
                                    stored.owner.application, report.note)) +
              "\n";
  }

  void print() {
    // The job of a link may have built an input before that had its own turn.
    const auto was_built = [&](const CacheKey& key) { return built_.contains(key); };
    const size_t there_already =
        std::ranges::count_if(found_, [&](const Strings& keys) { return std::ranges::none_of(keys, was_built); });
    const size_t done = counts_[Result::done];
    const std::string of_done = shard_ ? fmt::format("shard {}/{}: {} built, {} there already", shard_->index,
                                                     shard_->count, done - there_already, there_already)
                                       : fmt::format("{} built or up to date", done);
    fmt::print("{}{}, {} skipped, {} failed\n", notes_, of_done, counts_[Result::skipped], counts_[Result::failed]);
  }

  bool has_failures() { return counts_[Result::failed] > 0; }

 private:
  using Result = JobReport::Result;

  const std::optional<Shard> shard_;
  std::map<Result, size_t> counts_;
  std::set<CacheKey> built_;
  /// For each recipe whose job has built nothing.
  std::vector<Strings> found_;
  std::string notes_;
};

std::optional<Shard> shard_of(const WarmOptions& given, const Settings& settings) {
  if (given.shard.empty()) return std::nullopt;
  const Shard shard =
      parsed<Shard>([](const std::string& text) { return parse_shard(text, environment()); }, "--shard ", given.shard);
  if (given.bundle.empty()) throw UsageError("--shard needs a bundle, so that all machines split the same recipes");
  if (!settings.remote.url.empty() && !settings.uploads())
    fail("nothing could be uploaded: that takes a signing_key, and settings that can be read");
  return shard;
}

int warm(const WarmOptions& given, const Settings& settings) {
  if (given.jobs < 1) throw UsageError("-j must be at least 1");
  const std::optional<Shard> shard = shard_of(given, settings);
  if (!settings.stores()) fail("mode: it lets nothing be stored");
  const CacheFolder cache = open_cache(settings);
  place_start_files(settings);
  Scheduler scheduler(settings, static_cast<unsigned>(given.jobs));
  const std::vector<ProbeResult> absent = absent_devices(given, settings, cache);
  std::string drivers = absent.empty() ? installed_drivers(settings) : "";
  for (const ProbeResult& one : absent) drivers += digest(pack(one)) + "\n";
  if (given.if_changed && exists(cache.path(Part::warmed, digest(drivers)))) return 0;

  WarmingJobs warming(destination_of(settings), absent, shard.has_value());
  if (given.bundle.empty())
    warming.add_all_of(cache);
  else
    add_recipes(warming, given.bundle, shard);
  WarmingTally tally(shard);
  for (const Job& job : warming.jobs) {
    const StoredRecipe& stored = std::get<WarmTask>(job.task).stored;
    scheduler.add(job, [&tally, &stored](const JobReport& report) { tally.add(stored, report); });
  }
  scheduler.upload_as_jobs_end();
  scheduler.on_progress = progress_bar("warming");
  scheduler.run();
  // A shard has not done its part until that is uploaded.
  if (shard) flush(settings, scheduler);
  tally.print();
  if (!shard) {
    cache.write(Part::warmed, digest(drivers), "");
    flush(settings, scheduler);
  }
  return tally.has_failures() ? 1 : 0;
}

}  // namespace

Work warm_command(CLI::App& app) {
  const auto given = std::make_shared<WarmOptions>();
  app.add_option("file", given->bundle, "Take the recipes from this bundle instead of the cache");
  app.add_option("--shard", given->shard,
                 "Build and upload only the part I/N of the bundle, from 0; `auto` asks Slurm or GitLab")
      ->check(not_empty);
  app.add_option("-j,--jobs", given->jobs, "How many builds at once (the allowed cores)")
      ->check(not_negative)
      ->type_name("N");
  auto* targets =
      app.add_option("--target", given->targets, "Build for these absent GPUs instead, such as bmg, sm_90 or gfx1100");
  app.add_option("--devices", given->descriptions, "A bundle that describes them, from `export --devices-only`")
      ->allow_extra_args(false)
      ->needs(targets);
  app.add_flag("--if-changed", given->if_changed, "Do nothing unless a driver has changed since the last time")
      ->excludes("--shard");
  return [given](const Settings& settings, const Strings&) { return warm(*given, settings); };
}

}  // namespace clkiln
