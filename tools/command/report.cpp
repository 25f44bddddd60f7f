#include <algorithm>

#include "runtime/cache/store/store.h"
#include "runtime/drivers/binaries.h"
#include "runtime/support/envelope.h"
#include "runtime/support/os/streams.h"
#include "runtime/support/os/system.h"
#include "tools/command/kernel_times.h"
#include "tools/command/output.h"
#include "tools/command/subcommand.h"
#include "tools/command/timeline.h"
#include "tools/lib/binaries/reading.h"
#include "tools/lib/transfer/own_code.h"
#include "tools/lib/upkeep/all_uses.h"
#include "tools/lib/upkeep/journal_sums.h"
#include "tools/lib/upkeep/stored_files.h"

namespace clkiln {
namespace {

constexpr std::string_view page_start = R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>clkiln report</title>
<style>
:root { color-scheme: light dark }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em }
h2 { margin: 1.8em 0 .4em }
table { width: 100%; border-collapse: collapse }
td { padding: .35em .6em .35em 0; border-top: 1px solid #8884; vertical-align: top; overflow-wrap: anywhere }
td:first-child { width: 42% }
small { display: block; opacity: .7; white-space: pre-wrap }
.bar { white-space: nowrap }
.bar span { display: inline-block; height: .85em; min-width: 1px; margin-right: .5em; background: #d9822b }
.saved span { background: #2a9d5c } .worker span { background: #8a8f98 }
td.who { width: 7em }
.lane { position: relative; height: 1.5em }
.lane i { position: absolute; box-sizing: border-box; min-width: 2px; padding: 0; border-right: 1px solid Canvas; overflow: hidden; white-space: nowrap }
.axis b { position: absolute; height: 100%; padding-left: 3px; border-left: 1px solid #888; font: 12px/22px system-ui, sans-serif; white-space: nowrap }
i { font: 12px/22px system-ui, sans-serif; padding: .2em .4em; color: #fff; text-indent: 3px }
.compiled { background: #b9640f } .loaded { background: #3d76b8 } .used { background: #22804b } .wasted { background: #6f747d }
</style>
<h1>Where OpenCL build time goes</h1>
)";

struct Bar {
  std::string_view style;
  int64_t size;
  std::string label;
};

struct ChartRow {
  std::string title;
  std::string detail;
  std::vector<Bar> bars;

  int64_t longest() const { return std::ranges::max(bars, {}, &Bar::size).size; }
};

/// The rows with the longest bars.
std::string chart(std::string_view heading, std::vector<ChartRow> rows) {
  std::ranges::stable_sort(rows, std::greater(), &ChartRow::longest);
  const size_t all = rows.size();
  rows.resize(std::min<size_t>(all, 25));
  std::string html = fmt::format("<h2>{}</h2>\n<table>\n", heading);
  for (const ChartRow& row : rows) {
    html += fmt::format("<tr><td>{}<small>{}</small><td>", as_html(row.title), as_html(row.detail));
    for (const Bar& bar : row.bars) {
      html += fmt::format("<div class=\"bar {}\"><span style=\"width:{}%\"></span>{}</div>", bar.style,
                          65 * std::max<int64_t>(0, bar.size) / std::max<int64_t>(1, rows[0].longest()),
                          as_html(bar.label));
    }
    html += "\n";
  }
  return html + "</table>\n" +
         (all == 0            ? "<p>None.</p>\n"
          : all > rows.size() ? fmt::format("<p>And {} more.</p>\n", all - rows.size())
                              : "");
}

std::string headline(const CacheFolder& cache, const std::vector<Event>& events) {
  Counters total;
  for (const Event& event : events) total.add(event);
  const int64_t builds = total.hits + total.reused + total.misses + total.bypassed;
  return fmt::format("<p><b>Compiling took {}.</b> {} of {} came from the cache{}.<small>{}, at {}</small></p>\n",
                     readable_time(total.compile_time), total.hits, counted(builds, "build"),
                     total.saved_time > 0s ? ", which saved " + readable_time(total.saved_time) : "",
                     as_html(cache.root()), readable_date(now()));
}

std::string chart_of_causes(const std::vector<Event>& events) {
  std::map<std::string, std::pair<Counters, std::string>> causes;
  for (const Event& event : events) {
    if (event.outcome != Outcome::miss && event.outcome != Outcome::bypass) continue;
    auto& [counters, example] = causes[event.cause];
    counters.add(event);
    if (!event.reason.empty())
      example = fmt::format("latest, {} in {}: {}", event.label, event.application, event.reason);
  }
  std::vector<ChartRow> rows;
  for (const auto& [cause, seen] : causes) {
    const auto& [c, example] = seen;
    const std::string figures =
        fmt::format("{}, {}", readable_time(c.compile_time), counted(c.misses + c.bypassed, "build"));
    rows.push_back({cause, example, {{"", c.compile_time.count(), figures}}});
  }
  return chart("Why builds were compiled", rows);
}

std::string chart_of_applications(const std::vector<Event>& events) {
  std::map<std::string, Counters> applications;
  for (const Event& event : events) applications[event.application].add(event);
  std::vector<ChartRow> rows;
  for (const auto& [name, c] : applications) {
    ChartRow row{name,
                 fmt::format("{} from the cache, {} compiled", c.hits, c.misses + c.bypassed),
                 {{"", c.compile_time.count(), readable_time(c.compile_time) + " compiling"}}};
    if (c.saved_time > 0s) row.bars.push_back({"saved", c.saved_time.count(), readable_time(c.saved_time) + " saved"});
    if (c.worker_time > 0s)
      row.bars.push_back({"worker", c.worker_time.count(), readable_time(c.worker_time) + " in the background"});
    rows.push_back(std::move(row));
  }
  return chart("Applications", rows) +
         "<p><small>Time saved compares with a driver whose own cache starts empty with each machine or "
         "container.</small></p>\n";
}

struct EntryCharts {
  std::string programs;
  std::string spills;
};

/// The builds of one program, with its various options and edits.
struct ProgramTime {
  Duration all{};
  int64_t builds = 0;
  Duration longest{};
  std::string detail_of_longest;
};

void add_spilling_kernels(const Entry& entry, const std::string& detail, std::vector<ChartRow>& rows) {
  for (const KernelInfo& kernel : kernels_of(entry.binary, entry.answers, entry.machine_code)) {
    if (kernel.spills != true) continue;
    const uint64_t scratch = kernel.scratch_bytes.value_or(kernel.private_bytes.value_or(0));
    rows.push_back({kernel.name,
                    detail + ": " + entry.answers.log().substr(0, 400),
                    {{"", static_cast<int64_t>(scratch), readable_size(scratch) + " of scratch"}}});
  }
}

EntryCharts entry_charts(const CacheFolder& cache) {
  std::map<std::pair<std::string, std::string>, ProgramTime> programs;
  std::vector<ChartRow> spilling;
  std::map<CacheKey, Use> uses;
  for (const DatedUse& dated : all_uses(cache)) uses.try_emplace(dated.use.entry, dated.use);
  for (const StoredFile& file : stored_files(cache, Part::entries)) {
    try {
      std::optional<Entry> entry = read_entry(cache, file.key);
      if (!entry) continue;
      const Use& use = uses[file.key];
      const std::string application = use.owner.application.empty() ? "built ahead" : use.owner.application;
      const std::string detail =
          fmt::format("key {:.8}; {} on {} {:.200}", file.key, application, entry->device, entry->options);
      const Duration time = entry->build_time + use.time_of_pieces();
      ProgramTime& program = programs[{entry->label, use.owner.application}];
      program.all += time;
      ++program.builds;
      if (time >= program.longest) program.detail_of_longest = detail;
      program.longest = std::max(program.longest, time);
      add_spilling_kernels(with_all_pieces({cache.root()}, std::move(*entry)), detail, spilling);
    } catch (const Error& error) {
      warn(fmt::format("entry {} is left out: {}", file.key, error.what()));
    }
  }
  std::vector<ChartRow> rows;
  for (const auto& [names, program] : programs) {
    const std::string label = names.first.empty() ? "a program without kernels" : names.first;
    const std::string several = program.builds > 1 ? fmt::format(", {} builds", program.builds) : "";
    rows.push_back(
        {label, program.detail_of_longest, {{"", program.all.count(), readable_time(program.all) + several}}});
  }
  return {chart("The slowest programs", rows), spilling.empty() ? "" : chart("Kernels that spill registers", spilling)};
}

/// Of the commands that were last run with --profile.
std::string profile_charts(const CacheFolder& cache) {
  std::string html;
  std::vector<StoredFile> files = stored_files(cache, Part::profiles);
  files.resize(std::min<size_t>(files.size(), 5));
  for (const StoredFile& file : files) {
    const auto profile = read_record<Profile>(cache.path(Part::profiles, file.key));
    if (!profile) continue;
    std::vector<ChartRow> rows;
    for (const KernelTimes& times : profile->kernels) {
      const std::string change = change_of(times);
      rows.push_back(
          {times.kernel + " " + times.shape,
           fmt::format("{} launches of {} each on {}; key {:.8}", times.launches, readable_nanoseconds(times.median()),
                       times.device, times.key.empty() ? "-" : times.key),
           {{"", static_cast<int64_t>(times.nanoseconds / 100),
             readable_nanoseconds(times.nanoseconds) + (change.empty() ? "" : fmt::format(" ({})", change))}}});
    }
    html += chart(as_html(fmt::format("Kernel times of {}, at {}", profile->application, readable_date(profile->time))),
                  rows);
  }
  return html;
}

}  // namespace

Work report_command(CLI::App& app) {
  struct Options {
    std::string path;
  };
  const auto given = std::make_shared<Options>();
  app.add_option("-o,--output", given->path, "The HTML file to write")->required();
  return [given](const Settings& settings, const Strings&) {
    const CacheFolder cache = open_cache(settings);
    const Journal journal = read_journal(cache);
    std::vector<Event> events = journal.merged;
    std::ranges::move(with_late_compiles_in_builds(journal.recent), std::back_inserter(events));
    const EntryCharts entries = entry_charts(cache);
    write_output(given->path, join({std::string(page_start), headline(cache, events), entries.programs,
                                    chart_of_causes(events), chart_of_applications(events),
                                    timeline_of_latest_run(journal.recent), entries.spills, profile_charts(cache)},
                                   ""));
    return 0;
  };
}

}  // namespace clkiln
