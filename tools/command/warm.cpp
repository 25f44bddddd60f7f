#include <algorithm>
#include <set>

#include "runtime/cache/spool.h"
#include "runtime/cache/store.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "runtime/support/system.h"
#include "tools/bundle/bundle.h"
#include "tools/command/flush.h"
#include "tools/command/subcommand.h"
#include "tools/common/loader.h"
#include "tools/common/process_pool.h"
#include "tools/common/progress.h"
#include "tools/common/warming.h"

namespace clkiln {
namespace {

struct WarmingTask {
  std::string path;
  std::string title;
  /// A guess at how long it takes.
  size_t weight = 0;
};

/// Copies each distinct recipe into `folder`. The longest come first, so that the cores finish together.
std::vector<WarmingTask> gather_recipes(const CacheFolder& cache, const std::string& bundle,
                                        const std::string& folder) {
  std::vector<WarmingTask> tasks;
  std::set<std::string> seen;
  const auto take = [&](const StoredRecipe& stored) {
    Recipe bare = stored.recipe;
    bare.digest = bare.salt = bare.unused = "";
    bare.files.clear();
    const std::string name = digest(pack(bare) + stored.manifest.digest(Fact::About::header));
    if (!seen.insert(name).second) return;
    const std::string bytes = seal(stored);
    tasks.push_back({folder + "/" + name,
                     fmt::format("{} {} of {}", name_of(bare.step), bare.label(), stored.application),
                     pack(bare).size()});
    replace_file(tasks.back().path, bytes);
  };
  if (!bundle.empty()) {
    read_bundle(bundle, [&](const BundleMember& member) {
      if (member.part == "recipes") take(unseal<StoredRecipe>(member.bytes));
    });
  } else {
    for (const StoredFile& file : stored_files(cache, "recipes")) {
      if (const auto stored = read_record<StoredRecipe>(cache.path_of_key("recipes", file.key))) take(*stored);
    }
  }
  std::ranges::stable_sort(tasks, std::greater(), &WarmingTask::weight);
  return tasks;
}

std::string installed_drivers(const Settings& settings) {
  Identities identities(open_loader(), settings.cache_dir);
  std::string text;
  for (const Device& device : identities.identify(all_devices(open_loader())))
    text += fmt::format("{} {}\n", device.driver->build, device.identity);
  if (text.empty()) fail("there is no OpenCL device");
  return text;
}

}  // namespace

Work warm_command(Arguments& arguments) {
  const std::string& bundle = arguments.text("file", "Take the recipes from this bundle instead of the cache");
  const double& jobs = arguments.number("-j,--jobs", "How many builds at once (the allowed cores)", allowed_cores());
  const bool& if_changed = arguments.flag("--if-changed", "Do nothing unless a driver has changed since the last time");
  return [&](const Settings& settings) {
    if (jobs < 1) throw UsageError("-j must be at least 1");
    if (settings.mode == Mode::off || settings.mode == Mode::readonly) fail("mode: it lets nothing be stored");
    const CacheFolder cache = open_cache(settings);
    const Strings variables = worker_environment(cache);  // before any driver adds to ours
    const std::string drivers = installed_drivers(settings);
    const std::string memory = cache.path("warmed", digest(drivers));
    if (if_changed && exists(memory)) return 0;
    const TemporaryFolder folder;
    const std::vector<WarmingTask> tasks = gather_recipes(cache, bundle, folder.path());
    std::map<std::string, size_t> counts;
    std::string notes;
    {
      Progress progress("warming", tasks.size());
      ProcessPool pool(static_cast<unsigned>(jobs));
      for (const WarmingTask& task : tasks) {
        pool.start({{worker_path(), "warm", task.path}, variables}, [&](int status) {
          const std::string outcome = status == 0 ? "built" : status == warming_skipped ? "skipped" : "failed";
          const std::string note = read_file_if_present(task.path + warming_note_ending)
                                       .value_or(fmt::format("the worker ended with status {}", status));
          if (!note.empty())
            notes += printable(fmt::format("{} {}: {}", status == 0 ? "built on some devices only:" : outcome,
                                           task.title, note)) +
                     "\n";
          ++counts[outcome];
          progress.advance();
        });
      }
      pool.finish();
    }
    fmt::print("{}{} built or up to date, {} skipped, {} failed\n", notes, counts["built"], counts["skipped"],
               counts["failed"]);
    cache.write(memory, drivers);
    flush(settings, 0);
    return counts["failed"] == 0 ? 0 : 1;
  };
}

}  // namespace clkiln
