// What the worker can be started as. Each returns the process's exit status.
#pragma once

#include "runtime/support/settings.h"

namespace clkiln {

/// Works off the spool as its jobs become due, keeps the cache up, and ends when nothing is left.
int finish(const Settings& settings);
/// Builds one spooled job again, and stores its entry.
int run_job(const Settings& settings, const std::string& key);

/// Probes a device for an application that is waiting.
[[noreturn]] void serve_probe(const Settings& settings);

/// Fetches entries for one application.
[[noreturn]] void serve_remote(const Settings& settings);
/// Signs and uploads the entries that are marked for it.
int upload(const Settings& settings);
int warm_recipe(const Settings& settings, const std::string& path);
int rebuild_entry(const Settings& settings, const std::string& key, const std::string& note_path);

/// Builds `source`, which has a kernel k, for one of all devices, under whatever layers are set.
int build_as_application(size_t index, const std::string& source);

}  // namespace clkiln
