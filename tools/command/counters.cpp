#include "tools/command/counters.h"

#include "tools/lib/upkeep/journal_sums.h"

namespace clkiln {

Json as_json(const Counters& counters) {
  return {{"hits", counters.hits},
          {"misses", counters.misses},
          {"bypassed", counters.bypassed},
          {"errors", counters.errors},
          {"saved_ms", counters.saved_time / 1ms},
          {"compile_ms", counters.compile_time / 1ms},
          {"used_ahead", counters.reused},
          {"remote_hits", counters.remote_hits},
          {"waited_ms", counters.waited_time / 1ms}};
}

std::string json_text(const Json& value) { return value.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"; }

}  // namespace clkiln
