#include "tools/command/flush.h"

#include <unistd.h>

#include "runtime/cache/upkeep.h"
#include "tools/command/subcommand.h"
#include "tools/common/drain.h"
#include "tools/common/process_pool.h"

namespace clkiln {

bool flush(const Settings& settings, int64_t timeout) {
  const CacheFolder cache(settings.cache_dir);
  // The layer has spooled nothing in a folder that it cannot use.
  if (!cache.distrust().empty() || settings.mode == Mode::readonly || access(cache.root().c_str(), W_OK) != 0)
    return true;
  ProcessPool uploader(1, timeout);
  if (!Drain(cache).run_all(timeout)) return false;
  int status = 0;
  if (settings.uploads())
    uploader.start({{worker_path(), "upload"}, worker_environment(cache), -1, -1, STDERR_FILENO},
                   [&](int ended) { status = ended; });
  if (!uploader.finish()) return false;
  if (status != 0) fail("entries are stored here, but not all are uploaded");
  keep_up(cache, settings.max_size);
  return true;
}

Work flush_command(Arguments& arguments) {
  const double& timeout = arguments.number("--timeout", "Give up after this many seconds", -1);
  return [&](const Settings& settings) {
    if (!flush(settings, timeout < 0 ? 0 : std::max<int64_t>(1, static_cast<int64_t>(timeout * 1e6)))) {
      fail("entries are still pending after {} s; the worker goes on with them", timeout);
    }
    return 0;
  };
}

}  // namespace clkiln
