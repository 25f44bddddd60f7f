// What all builds in a process share.
#pragma once

#include "runtime/cache/build_cache.h"
#include "runtime/cache/launch_code.h"
#include "runtime/compiler_interface/driver_compiler.h"
#include "runtime/compiler_interface/igc_compiler.h"
#include "runtime/compiler_interface/verdict.h"
#include "runtime/debugger/source_level_debugger.h"
#include "runtime/support/system.h"

namespace clkiln {

struct Runtime {
  Runtime(const Dispatch& driver, Settings chosen)
      : cl(driver),
        settings(std::move(chosen)),
        identities(cl, settings.cache_dir),
        cache(settings),
        driver_compiler(cl),
        igc_compiler(cl, settings),
        verdicts(cache),
        debugger(settings, cache) {}

  /// The name under which builds are recorded.
  const std::string& application() const {
    static const std::string& own = *new std::string(application_name());
    return on_behalf_of.empty() ? own : on_behalf_of;
  }

  const Dispatch& cl;
  const Settings settings;
  Identities identities;
  BuildCache cache;
  DriverCompiler driver_compiler;
  IgcCompiler igc_compiler;
  Verdicts verdicts;
  SourceLevelDebugger debugger;
  std::string on_behalf_of;
  LaunchWatches watches;
  /// The first extension function that the application asked for and that we do not know. It is never freed.
  std::atomic<const std::string*> unknown_function = nullptr;
};

}  // namespace clkiln
