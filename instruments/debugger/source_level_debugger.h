// Debugging with a plug-in, or else with our own keeper of files.
#pragma once

#include <mutex>

#include "instruments/debugger/debugger.h"
#include "runtime/cache/build_cache.h"
#include "runtime/compiler_interface/compiler_interface.h"
#include "runtime/pipeline/debug_support.h"

namespace clkiln {

class SourceLevelDebugger : public DebugSupport {
 public:
  SourceLevelDebugger(const Settings& settings, BuildCache& cache) : settings_(settings), cache_(cache) {}

  /// Loads the plug-in at the first call.
  bool active();
  /// Adds the options of a debug build to `recipe`, and gives the debugger the source. `text` is empty unless that is
  /// OpenCL C. Returns the file name that the debugger chose, if the compiler can learn it only from the text.
  std::string prepare(const Devices& devices, const std::string& text, Recipe& recipe, Strings& notes);

  void rewrite_sources(Runtime& runtime, BuildRequest::Fields& request) override;
  void tell_of(const Dispatch& cl, const BuildRequest& request, const BuildResult& result, const Event& event) override;
  void forget_devices() override;

 private:
  void start();
  void notify_kernels(const Dispatch& cl, const BuildRequest& request, const BuildResult& result);

  const Settings& settings_;
  BuildCache& cache_;
  std::once_flag started_;
  /// A plug-in gets one call at a time.
  std::recursive_mutex mutex_;
  std::unique_ptr<Debugger> debugger_;
};

}  // namespace clkiln
