
#include <algorithm>
#include "runtime/support/os/foreground.h"

#include "runtime/cache/store/start_files.h"
#include "runtime/drivers/driver_list.h"
#include "runtime/drivers/program_files.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/disk.h"
#include "runtime/support/os/streams.h"
#include "runtime/support/os/system.h"
#include "runtime/support/own_variables.h"
#include "tools/command/kernel_times.h"
#include "tools/command/output.h"
#include "tools/command/run_summary.h"
#include "tools/command/subcommand.h"
#include "tools/lib/machine/layer_environment.h"
#include "tools/lib/upkeep/journal_sums.h"

namespace clkiln {
namespace {

struct RunOptions {
  bool summary = false;
  std::string stats_file;
  bool fail_on_miss = false;
  bool profile = false;
};

/// A file through which the application's processes tell the run of their builds or launches. It is not in TMPDIR,
/// which the application may remove.
class RunFile {
 public:
  RunFile() {
    try {
      file_ = File::create(folder_.emplace(temporary_folders_with_room(0)).path() + "/records", Access::read_and_write);
    } catch (const Error&) {
      file_ = File::create_in_memory();  // where a process in a sandbox of its own cannot find it
    }
  }
  const std::string& path() const { return file_.name(); }

 private:
  std::optional<TemporaryFolder> folder_;
  File file_;
};

Exit run_application(const Settings& settings, const Strings& application, const Strings& more_variables) {
  Strings variables = layer_variables(settings);
  std::ranges::copy(more_variables, std::back_inserter(variables));
  for (const DriverRow* row : settings.mode != Mode::off ? driver_rows() : std::span<const DriverRow* const>())
    assign_all(variables, variables_for_own_files(row->own_files, environment()));
  std::optional<TemporaryFolder> marker;
  try {
    variables.push_back(
        fmt::format("{}={}", run_marker_variable, marker.emplace(strings_of(temporary_folders_of_system)).path()));
  } catch (const Error&) {
    marker.reset();  // without a temporary folder we only lose the warning below
  }
  const Exit exit = run_in_foreground(application, variables);
  const bool started = exit.signal == 0 && exit.status != 126 && exit.status != 127;
  if (started && marker && exists(marker->path())) {
    warn(fmt::format("the layer was never loaded: {} made no OpenCL call, or brings a loader that ignores layers",
                     application[0]));
  }
  return exit;
}

/// Empty if all went well.
std::string trouble_of_flush(const Settings& settings) {
  try {
    flush_with_progress(settings);
    return {};
  } catch (const Error& error) {
    warn(error.what());
    return error.what();
  }
}

/// Workers tell only the cache's journal. If that has nothing, the trouble of the flush stands for them.
std::vector<Event> failed_jobs_of(const std::string& run, const Settings& settings,
                                  const std::string& trouble_of_flush) {
  const CacheFolder cache(settings.cache_dir);
  std::vector<Event> events;
  try {
    if (cache.distrust().empty()) events = read_journal(cache).recent;
  } catch (const Error& error) {
    warn(error.what());
  }
  std::erase_if(events, [&](const Event& event) {
    return event.outcome != Outcome::background || event.errors == 0 || !are_of_one_run(run, event.run);
  });
  if (events.empty() && !trouble_of_flush.empty())
    events.emplace_back(Event{.outcome = Outcome::background}).add_error(trouble_of_flush);
  return events;
}

/// Returns whether the run passes.
bool tell_of_run(const RunOptions& given, const RunSummary& summary, const std::optional<Profile>& profile) {
  if (profile) write_standard_error(profile_as_text(*profile));
  Json fields = summary.json();
  if (profile) fields["kernels"] = profile_as_json(*profile);
  const bool is_cold = given.fail_on_miss && summary.cold_builds() > 0;
  if (given.summary || is_cold) write_standard_error(summary.text());
  if (is_cold) warn(fmt::format("--fail-on-miss: {} builds were not in the cache", summary.cold_builds()));
  try {
    if (!given.stats_file.empty()) write_output(given.stats_file, json_text(fields));
  } catch (const Error& error) {
    warn(error.what());
    return false;
  }
  return !is_cold;
}

Exit run_and_flush(const RunOptions& given, const Settings& settings, const Strings& application) {
  // Not after hours of the application's work.
  if (const std::string& path = given.stats_file;
      !path.empty() && !may_write(exists(path) ? path : folder_of(absolute_path(path))))
    fail("{}: {}", path, reason_of_last_failure());
  const std::string name = digest(host_name() + temporary_name());
  Strings variables{fmt::format("{}={}", run_name_variable, name)};
  std::optional<RunFile> journal;
  std::optional<RunFile> times;
  if (given.summary || given.fail_on_miss || given.profile || !given.stats_file.empty())
    variables.push_back(
        fmt::format("{}={}\n{}", run_journals_variable, variable(run_journals_variable), journal.emplace().path()));
  if (given.profile) variables.push_back(fmt::format("{}={}", run_profile_variable, times.emplace().path()));

  place_start_files(settings);
  const Exit exit = run_application(settings, application, variables);
  const Stopwatch afterwards;
  const std::string trouble = exit.signal == 0 ? trouble_of_flush(settings) : "";
  const Duration time_after = afterwards.elapsed();
  if (!journal) return exit;

  std::vector<Event> events = read_events(journal->path());
  std::ranges::move(failed_jobs_of(name, settings, trouble), std::back_inserter(events));
  const auto profile = times ? std::optional(settle_profile(settings, application, times->path())) : std::nullopt;
  const bool passes = tell_of_run(given, RunSummary(events, time_after), profile);
  return passes || exit.status != 0 ? exit : Exit{.status = 1};
}

}  // namespace

Work run_command(CLI::App& app) {
  const auto given = std::make_shared<RunOptions>();
  app.add_flag("--summary", given->summary, "Print this run's own hits, misses with their causes, and time saved");
  app.add_option("--stats-file", given->stats_file, "Write the same to this file, as JSON");
  app.add_flag("--fail-on-miss", given->fail_on_miss, "Exit with 1 if a build was not in the cache");
  app.add_flag("--profile", given->profile, "Print each kernel's launches and its time on the device");
  app.prefix_command()->footer("The application and its arguments follow: clkiln run -- APP...");
  return [&app, given](const Settings& settings, const Strings& after) {
    const Strings before = app.remaining();
    Strings application = before;
    if (!before.empty() && !after.empty()) application.emplace_back("--");  // it was the application's own
    application.insert(application.end(), after.begin(), after.end());
    if (application.empty() || application[0].starts_with('-'))
      throw UsageError("run needs an application: clkiln run -- APP...");
    return end_like(run_and_flush(*given, settings, application));
  };
}

}  // namespace clkiln
