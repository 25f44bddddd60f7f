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

std::string journal_charts(const CacheFolder& cache, std::string& misses) {
  Journal journal = read_journal(cache);
  const std::string timeline = timeline_of_latest_run(journal.recent);
  std::ranges::move(journal.recent, std::back_inserter(journal.merged));
  Counters total;
  std::map<std::string, Counters> applications;
  std::map<std::string, std::pair<Counters, std::string>> causes;
  for (const Event& event : journal.merged) {
    total.add(event);
    applications[event.application].add(event);
    if (event.outcome != Outcome::miss && event.outcome != Outcome::bypass) continue;
    auto& [counters, example] = causes[event.cause];
    counters.add(event);
    if (!event.reason.empty())
      example = fmt::format("latest, in {}{}{:.8}: {}", event.application, event.key.empty() ? "" : ", key ", event.key,
                            event.reason);
  }
  std::vector<ChartRow> rows;
  for (const auto& [cause, seen] : causes) {
    const int64_t count = seen.first.misses + seen.first.bypassed;
    rows.push_back({cause,
                    seen.second,
                    {{"", count, fmt::format("{}, taking {}", count, readable_time(seen.first.compile_time))}}});
  }
  misses = chart("Why builds missed", std::exchange(rows, {}));
  for (const auto& [name, c] : applications) {
    rows.push_back({name,
                    fmt::format("{} hits, {} misses, {} bypassed", c.hits, c.misses, c.bypassed),
                    {{"saved", c.saved_time.count(), readable_time(c.saved_time) + " saved"},
                     {"", c.compile_time.count(), readable_time(c.compile_time) + " compiling"},
                     {"worker", c.worker_time.count(), readable_time(c.worker_time) + " in the worker"}}});
  }
  return fmt::format(
             "<p><b>{} saved</b> by {} hits; {} spent compiling, and {} in the worker. Time saved compares with the "
             "bare "
             "driver, whose own cache starts empty with each machine or container. It is what compiling would have "
             "taken "
             "less the time that loading and storing took, and a repeat that the driver's cache would serve counts for "
             "nothing.<small>{}, at {}</small></p>\n",
             readable_time(total.saved_time), total.hits, readable_time(total.compile_time),
             readable_time(total.worker_time), as_html(cache.root()), readable_date(now())) +
         chart("Time saved and spent", rows) + timeline;
}

std::string entry_charts(const CacheFolder& cache, const std::string& between) {
  std::vector<ChartRow> slowest;
  std::vector<ChartRow> spilling;
  std::map<CacheKey, std::string> applications;
  for (const DatedUse& dated : all_uses(cache)) applications.try_emplace(dated.use.entry, dated.use.owner.application);
  for (const StoredFile& file : stored_files(cache, Part::entries)) {
    try {
      std::optional<Entry> entry = read_entry(cache, file.key);
      if (!entry) continue;
      entry = with_all_pieces({cache.root()}, std::move(*entry));
      const std::string detail =
          fmt::format("key {:.8}; {} on {} {}", file.key, applications[file.key], entry->device, entry->options);
      slowest.push_back({fmt::format("{} {}", name_of(entry->step), entry->label),
                         detail,
                         {{"", entry->build_time.count(), readable_time(entry->build_time)}}});
      for (const KernelInfo& kernel : kernels_of(entry->binary, entry->answers, entry->machine_code)) {
        const uint64_t scratch = kernel.scratch_bytes.value_or(kernel.private_bytes.value_or(0));
        if (kernel.spills)
          spilling.push_back({kernel.name,
                              detail + ": " + entry->answers.log().substr(0, 400),
                              {{"", static_cast<int64_t>(scratch), readable_size(scratch) + " of scratch"}}});
      }
    } catch (const Error& error) {
      warn(fmt::format("entry {} is left out: {}", file.key, error.what()));
    }
  }
  return chart("The slowest programs", slowest) + between + chart("Kernels that spill registers", spilling);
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
    std::string misses;
    const std::string start = std::string(page_start) + journal_charts(cache, misses);
    write_output(given->path, start + entry_charts(cache, misses) + profile_charts(cache));
    return 0;
  };
}

}  // namespace clkiln
