#include "runtime/cache/store/store.h"
#include "tools/command/counters.h"
#include "tools/command/output.h"
#include "tools/command/subcommand.h"
#include "tools/lib/upkeep/eviction.h"
#include "tools/lib/upkeep/journal_sums.h"

namespace clkiln {

Work stats_command(CLI::App& app) {
  struct Options {
    bool json = false;
    bool zero = false;
  };
  const auto given = std::make_shared<Options>();
  app.add_flag("--json", given->json, "Print JSON");
  app.add_flag("--zero", given->zero, "Set the counters to zero first");
  return [given](const Settings& settings, const Strings&) {
    const CacheFolder cache = open_cache(settings);
    if (given->zero) zero_counters(cache);
    const Counters counters = read_counters(cache);
    const Usage usage = measure_usage(cache);
    const uint64_t room = room_taken_by(cache);
    const size_t pending = list_folder(cache.path(Part::spool)).size();
    if (given->json) {
      Json fields = as_json(counters);
      fields.update({{"entries", usage.entries},
                     {"bytes", room},
                     {"entry_bytes", usage.bytes},
                     {"max_bytes", settings.max_size},
                     {"pending", pending},
                     {"worker_ms", counters.worker_time / 1ms},
                     {"built_ahead", counters.built_ahead}});
      fmt::print("{}", json_text(fields));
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
         {"time saved", fmt::format("{}, {}", readable_time(counters.saved_time), saved_time_basis)},
         {"time compiling", readable_time(counters.compile_time)},
         {"time waiting", readable_time(counters.waited_time)},
         {"time in the worker", readable_time(counters.worker_time)}});
    return 0;
  };
}

}  // namespace clkiln
