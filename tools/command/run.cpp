
#include "runtime/support/os/foreground.h"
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

/// `journal` and `times` are files for this run's events and its kernels' times, or empty.
Exit run_application(const Settings& settings, const Strings& application, const std::string& journal,
                     const std::string& times) {
  Strings variables = layer_variables(settings);
  if (!times.empty()) variables.push_back(fmt::format("{}={}", run_profile_variable, times));
  if (!journal.empty())
    variables.push_back(fmt::format("{}={}\n{}", run_journals_variable, variable(run_journals_variable), journal));
  std::optional<TemporaryFolder> marker;
  try {
    variables.push_back(fmt::format("{}={}", run_marker_variable, marker.emplace().path()));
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
  std::optional<TemporaryFolder> folder;
  std::string journal;
  std::string times;
  if (given.summary || given.fail_on_miss || given.profile || !given.stats_file.empty()) {
    journal = folder.emplace().path() + "/events";
    replace_file(journal, "");
  }
  if (given.profile) {
    times = folder->path() + "/times";
    replace_file(times, "");
  }
  const Exit exit = run_application(settings, application, journal, times);
  try {
    if (exit.signal == 0) flush_with_progress(settings);
  } catch (const Error& error) {
    warn(error.what());
  }
  const auto profile = given.profile ? std::optional(settle_profile(settings, application, times)) : std::nullopt;
  const bool passes = journal.empty() || tell_of_run(given, RunSummary(read_events(journal)), profile);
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
