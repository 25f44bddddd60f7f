#include "runtime/cache/store/store.h"
#include "runtime/jobs/scheduler.h"
#include "runtime/support/envelope.h"
#include "tools/command/progress.h"
#include "tools/command/subcommand.h"

namespace clkiln {
namespace {

int push(const Settings& settings) {
  using Result = JobReport::Result;
  if (settings.remote.empty()) fail("remote: there is none to push to");
  if (settings.signing_key.empty()) fail("signing_key: there is none, and a remote takes only signed entries");
  if (!settings.uploads()) fail("mode: it lets nothing be uploaded");
  const CacheFolder cache = open_cache(settings);
  flush_with_progress(settings);
  constexpr unsigned connections = 8;
  Scheduler scheduler(settings, connections);
  std::map<Result, size_t> counts;
  for (const Part part : {Part::entries, Part::plans}) {
    const bool is_plan = part == Part::plans;
    for (const StoredFile& file : stored_files(cache, part)) {
      // No lookup reaches an entry of the first release.
      const auto entry = is_plan ? std::nullopt : read_record<Entry>(cache.path(part, file.key));
      if (!is_plan && (!entry || !follows_todays_rules(entry->key_inputs))) continue;
      const Job job = make_job(file.key, UploadTask{is_plan, !is_plan}, {}, destination_of(settings));
      scheduler.add(job, [&counts, is_plan, key = file.key](const JobReport& report) {
        if (report.result == Result::failed)
          warn(fmt::format("{} is not uploaded: {}", key.substr(0, 16), report.note));
        if (!is_plan || report.result == Result::failed) ++counts[report.result];
      });
    }
  }
  scheduler.on_progress = progress_bar("uploading");
  scheduler.run();
  fmt::print("{} entries uploaded, {} there already, {} refused\n", counts[Result::done], counts[Result::skipped],
             counts[Result::failed]);
  for (const auto& [remote, reason] : scheduler.failed_uploads()) fail("{}: {}", remote, reason);
  return counts[Result::failed] == 0 ? 0 : 1;
}

}  // namespace

Work push_command(CLI::App& /*app*/) {
  return [](const Settings& settings, const Strings&) { return push(settings); };
}

}  // namespace clkiln
