
#include <algorithm>
#include "tools/lib/os/foreground.h"

#include "runtime/drivers/driver_list.h"
#include "runtime/drivers/own_files.h"
#include "runtime/model/c_text.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/disk.h"
#include "runtime/support/os/streams.h"
#include "runtime/support/os/system.h"
#include "runtime/support/own_variables.h"
#include "tools/command/kernel_times.h"
#include "tools/command/output.h"
#include "tools/command/run_summary.h"
#include "tools/command/subcommand.h"
#include "tools/command/trace.h"
#include "tools/lib/machine/layer_environment.h"
#include "tools/lib/os/terminal.h"
#include "tools/lib/replay/collecting.h"
#include "tools/lib/replay/profiles.h"
#include "tools/lib/upkeep/journal_sums.h"
#include "tools/lib/upkeep/start_files.h"

namespace clkiln {
namespace {

struct RunOptions {
  bool summary = false;
  std::string stats_file;
  bool fail_on_miss = false;
  bool profile = false;
  std::string trace_file;
  Strings kernels_to_capture;
  std::string capture_dir = "captures";
  Strings launches_to_capture;
  std::string source_tree;
  std::string capture_limit = "2G";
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
  assign_all(variables, more_variables);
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

std::vector<Event> recent_events(const Settings& settings) {
  const CacheFolder cache(settings.cache_dir);
  try {
    if (cache.distrust().empty()) return read_journal(cache).recent;
  } catch (const Error& error) {
    warn(error.what());
  }
  return {};
}

/// Workers tell only the cache's journal.
std::vector<Event> work_for(const std::string& run, std::vector<Event> journal) {
  std::erase_if(journal, [&](const Event& event) {
    return event.outcome != Outcome::background || !are_of_one_run(run, event.run);
  });
  return journal;
}

/// If there are none, the trouble of the flush stands for them.
std::vector<Event> failures_in(std::vector<Event> work, const std::string& trouble_of_flush) {
  std::erase_if(work, [](const Event& event) { return event.errors == 0; });
  if (work.empty() && !trouble_of_flush.empty())
    work.emplace_back(Event{.outcome = Outcome::background}).add_error(trouble_of_flush);
  return work;
}

/// Returns whether that succeeded.
bool try_to_write(const std::string& path, const std::string& text) {
  try {
    write_output(path, text);
    return true;
  } catch (const Error& error) {
    warn(error.what());
    return false;
  }
}

bool write_trace(const std::string& path, std::vector<Event> builds, const std::vector<Event>& work,
                 const Profile& profile) {
  std::erase_if(builds, [](const Event& event) { return event.outcome == Outcome::background; });
  std::ranges::copy_if(work, std::back_inserter(builds),
                       [](const Event& event) { return event.has_cause(Cause::built_ahead); });
  return try_to_write(path, chrome_trace(builds, profile.spans));
}

LaunchRange parse_range(const std::string& text) {
  const Strings ends = split(replace_all(text, "..", "-"), "-");
  const auto is_number = [](const std::string& end) { return end.size() < 19 && std::ranges::all_of(end, is_digit); };
  const bool is_open = text.ends_with('-') || text.ends_with("..");
  LaunchRange range;
  if (!ends.empty() && ends.size() <= (is_open ? 1U : 2U) && is_digit(text[0]) && std::ranges::all_of(ends, is_number))
    range = {std::stoul(ends[0]), is_open ? UINT64_MAX : std::stoul(ends.back())};
  if (range.first == 0 || range.last < range.first) fail("it must be a number from 1, or a range such as 5-9 or 5-");
  return range;
}

CaptureOrder capture_order(const RunOptions& given) {
  CaptureOrder order{given.kernels_to_capture, {}, parsed(parse_size, "--capture-limit ", given.capture_limit)};
  for (const std::string& text : given.launches_to_capture)
    order.launches.push_back(parsed(parse_range, "--capture-launch ", text));
  return order;
}

void tell_of_captures(const Strings& folders) {
  if (folders.empty())
    warn("no launch was captured; `clkiln run --profile -- APP` lists the kernels that are launched");
  for (const std::string& folder : folders) warn("captured " + folder);
}

/// Returns whether the run passes.
bool tell_of_run(const RunOptions& given, const RunSummary& summary, const Profile& profile) {
  if (given.profile) write_standard_error(profile_as_text(profile));
  Json fields = summary.json();
  if (given.profile) fields["kernels"] = profile_as_json(profile);
  const bool is_cold = given.fail_on_miss && summary.cold_builds() > 0;
  if (given.summary || is_cold) write_standard_error(summary.text(width_of_errors()));
  if (is_cold) warn(fmt::format("--fail-on-miss: the cache lacked {}", counted(summary.cold_builds(), "build")));
  const bool is_written = given.stats_file.empty() || try_to_write(given.stats_file, json_text(fields));
  return is_written && !is_cold;
}

Exit run_and_flush(const RunOptions& given, const Settings& settings, const Strings& application) {
  // Not after hours of the application's work.
  for (const std::string& path : {given.stats_file, given.trace_file}) {
    if (!path.empty() && !may_write(exists(path) ? path : folder_of(absolute_path(path))))
      fail("{}: {}", path, reason_of_last_failure());
  }
  const bool traces = !given.trace_file.empty();
  const std::string name = digest(host_name() + temporary_name());
  Strings variables{fmt::format("{}={}", run_name_variable, name)};
  std::optional<RunFile> journal;
  std::optional<RunFile> times;
  if (given.summary || given.fail_on_miss || given.profile || traces || !given.stats_file.empty())
    variables.push_back(
        fmt::format("{}={}\n{}", run_journals_variable, variable(run_journals_variable), journal.emplace().path()));
  if (given.profile || traces) variables.push_back(fmt::format("{}={}", run_profile_variable, times.emplace().path()));
  if (traces) variables.push_back(fmt::format("{}=1", run_trace_variable));
  std::optional<CaptureCollector> captures;
  if (!given.kernels_to_capture.empty())
    assign_all(variables, captures.emplace(given.capture_dir, capture_order(given), given.source_tree).variables());

  const std::unique_ptr<TemporaryFolder> stand_in = stand_in_for_missing_home(settings);
  place_start_files(settings);
  const Exit exit = run_application(settings, application, variables);
  const Stopwatch afterwards;
  const std::string trouble = exit.signal == 0 ? trouble_of_flush(settings) : "";
  const Duration time_after = afterwards.elapsed();
  if (captures) tell_of_captures(captures->collect());
  if (!journal) return exit;

  std::vector<Event> events = read_events(journal->path());
  const std::vector<Event> recent = recent_events(settings);
  const std::vector<Event> work = work_for(name, recent);
  Profile profile = times ? sum_of_profiles(times->path()) : Profile();
  const bool is_traced = !traces || write_trace(given.trace_file, events, work, profile);
  if (given.profile) settle_profile(settings, application, profile);
  std::ranges::move(failures_in(work, trouble), std::back_inserter(events));
  const bool passes = tell_of_run(given, RunSummary(events, recent, time_after), profile) && is_traced;
  return passes || exit.status != 0 ? exit : Exit{.status = 1};
}

}  // namespace

Work run_command(CLI::App& app) {
  const auto given = std::make_shared<RunOptions>();
  app.add_flag("--summary", given->summary, "Say what this run compiled and why, and what would shorten it");
  app.add_option("--stats-file", given->stats_file, "Write the same to this file, as JSON");
  app.add_flag("--fail-on-miss", given->fail_on_miss, "Exit with 1 if a build was not in the cache");
  app.add_flag("--profile", given->profile, "Print each kernel's launches and its time on the device");
  app.add_option("--trace", given->trace_file, "Write builds, waits and launches to this file, for Perfetto")
      ->type_name("FILE");
  auto* capture = app.add_option("--capture", given->kernels_to_capture,
                                 "Save the first launch of each shape of these kernels, for `replay`; a shell pattern")
                      ->type_name("PATTERN")
                      ->allow_extra_args(false)
                      ->check(not_empty);
  app.add_option("--capture-dir", given->capture_dir, "Where to save them (captures)")
      ->needs(capture)
      ->check(not_empty);
  app.add_option("--capture-launch", given->launches_to_capture,
                 "Save these launches of each kernel instead, such as 1,10-20")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->needs(capture);
  app.add_option("--source-tree", given->source_tree,
                 "Note which files under this folder the kernels come from, so that `replay` and `test` build those")
      ->type_name("DIR")
      ->check(not_empty)
      ->needs(capture);
  app.add_option("--capture-limit", given->capture_limit, "Stop capturing at this size (2G)")->needs(capture);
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
