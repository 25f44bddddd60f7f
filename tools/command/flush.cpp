#include "runtime/support/os/resources.h"
#include "runtime/support/os/system.h"
#include "tools/command/progress.h"
#include "tools/command/subcommand.h"
#include "tools/lib/scheduling/finisher.h"

namespace clkiln {

bool flush_with_progress(const Settings& settings, std::optional<Duration> timeout) {
  Scheduler scheduler(settings, allowed_cores());
  scheduler.on_progress = progress_bar("storing builds");
  return flush(settings, scheduler, timeout);
}

Work flush_command(CLI::App& app) {
  const auto timeout = std::make_shared<double>(-1);
  app.add_option("--timeout", *timeout, "Give up after this many seconds")->check(not_negative)->type_name("N");
  return [timeout](const Settings& settings, const Strings&) {
    if (!flush_with_progress(settings, *timeout < 0 ? std::nullopt : std::optional(duration_of_seconds(*timeout))))
      fail("entries are still pending after {} s; the worker goes on with them", *timeout);
    return 0;
  };
}

}  // namespace clkiln
