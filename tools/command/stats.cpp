#include "runtime/cache/store/store.h"
#include "tools/command/counters.h"
#include "tools/command/metrics.h"
#include "tools/command/output.h"
#include "tools/command/subcommand.h"
#include "tools/lib/upkeep/eviction.h"
#include "tools/lib/upkeep/journal_sums.h"

namespace clkiln {

namespace {

void add_count(Json& counts, const std::string& name, int64_t more) {
  counts[name] = counts.value(name, int64_t{0}) + more;
}

/// Names that differ only in bytes which are not UTF-8 then count as one.
std::string as_utf8(const std::string& text) { return Json::parse(json_text(text)); }

Json counts_by_kind(const Counters& counters) {
  Json miss_causes = Json::object();
  Json bypass_causes = Json::object();
  std::map<std::string, Json> applications;
  for (const BuildCount& some : counters.builds) {
    if (some.outcome == Outcome::miss) add_count(miss_causes, as_utf8(some.cause), some.count);
    if (some.outcome == Outcome::bypass) add_count(bypass_causes, as_utf8(some.cause), some.count);
    Json& outcomes = applications.try_emplace(as_utf8(some.application), Json::object()).first->second;
    add_count(outcomes, std::string(name_of(some.outcome)), some.count);
  }
  return {{"miss_causes", miss_causes}, {"bypass_causes", bypass_causes}, {"applications", applications}};
}

}  // namespace

Work stats_command(CLI::App& app) {
  struct Options {
    bool json = false;
    bool prometheus = false;
    std::string output;
    bool zero = false;
  };
  const auto given = std::make_shared<Options>();
  app.add_flag("--json", given->json, "Print JSON");
  auto* prometheus =
      app.add_flag("--prometheus", given->prometheus, "Print metrics for Prometheus")->excludes("--json");
  app.add_option("-o,--output", given->output, "Put the metrics into this file in one step, as node_exporter needs")
      ->needs(prometheus);
  app.add_flag("--zero", given->zero, "Set the counters to zero first");
  return [given](const Settings& settings, const Strings&) {
    const CacheFolder cache = open_cache(settings);
    if (given->zero) zero_counters(cache);
    const Counters counters = read_counters(cache);
    const auto [room, usage] = measure(cache);
    const size_t pending = list_folder(cache.path(Part::spool)).size();
    if (given->json || given->prometheus) {
      Json fields = as_json(counters);
      fields.update({{"entries", usage.entries},
                     {"bytes", room},
                     {"entry_bytes", usage.bytes},
                     {"max_bytes", settings.max_size},
                     {"pending", pending},
                     {"worker_ms", counters.worker_time / 1ms},
                     {"built_ahead", counters.built_ahead},
                     {"local_hits", counters.hits - counters.remote_hits},
                     {"version", CLKILN_VERSION}});
      fields.update(counts_by_kind(counters));
      const std::string text = given->json ? json_text(fields) : prometheus_text(fields);
      if (given->output.empty())
        fmt::print("{}", text);
      else
        write_output(given->output, text);
      return 0;
    }
    const int64_t cacheable = counters.hits + counters.reused + counters.misses;
    print_table(
        {{"cache", cache.root()},
         {"hits",
          fmt::format("{} ({} %){}", counters.hits, 100 * counters.hits / std::max<int64_t>(1, cacheable),
                      counters.remote_hits > 0 ? fmt::format(", {} from the remote", counters.remote_hits) : "")},
         {"reused", fmt::format("{}, compiled during their own runs", counters.reused)},
         {"misses", std::to_string(counters.misses)},
         {"bypassed", std::to_string(counters.bypassed)},
         {"errors", std::to_string(counters.errors)},
         {"built ahead", fmt::format("{}: {} used, {} wasted", counters.built_ahead, counters.used_ahead,
                                     std::max<int64_t>(0, counters.built_ahead - counters.used_ahead))},
         {"entries", fmt::format("{}, and {} pending", usage.entries, pending)},
         {"size", fmt::format("{} of {}", readable_size(room), readable_size(settings.max_size))},
         {"time saved", counters.saved_time > 0s
                            ? readable_time(counters.saved_time) + ", against a driver whose own cache starts empty"
                            : "none yet"},
         {"time compiling", readable_time(counters.compile_time)},
         {"time waiting", readable_time(counters.waited_time)},
         {"time in the worker", readable_time(counters.worker_time)}});
    return 0;
  };
}

}  // namespace clkiln
