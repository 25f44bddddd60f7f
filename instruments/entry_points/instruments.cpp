#include "instruments/entry_points/instruments.h"

#include "instruments/debugger/source_level_debugger.h"
#include "layer/attaching.h"
#include "runtime/support/os/libraries.h"
#include "runtime/support/os/streams.h"
#include "runtime/support/os/system.h"
#include "runtime/support/own_variables.h"

namespace clkiln {
namespace {

void end_launches() {
  if (instruments().launch_times) guarded([] { instruments().launch_times->end(); });
  if (instruments().capturer) guarded([] { instruments().capturer->wait_for_saving(); });
}

void start_debugger(Runtime& runtime) {
  auto owned = std::make_unique<SourceLevelDebugger>(runtime.settings, runtime.cache);
  SourceLevelDebugger& debugger = *owned;
  runtime.debugger = std::move(owned);
  if (runtime.settings.debugger.empty() || !debugger.active()) return;
  // For loaders that never call clDeinitLayer. Made after the plug-in's own statics, so that it ends before them.
  static const std::unique_ptr<DebugSupport, void (*)(DebugSupport*)> farewell(
      runtime.debugger.get(), [](DebugSupport* support) { support->forget_devices(); });
}

}  // namespace

void AllInstruments::route(Dispatch& table) {
  Runtime& runtime = layer->runtime;
  start_debugger(runtime);
  if (const std::string path = variable(run_profile_variable); !path.empty()) {
    launch_times = std::make_unique<LaunchTimes>(runtime, path, !variable(run_trace_variable).empty());
    route_timing(table);
  }
  if (const std::string folder = variable(run_capture_variable); !folder.empty()) {
    capturer = std::make_unique<Capturer>(runtime, folder);
    route_capturing(table);
  }
}

void* AllInstruments::function_named(std::string_view name) { return capturer ? capturing_function(name) : nullptr; }

// It may set any argument of a kernel that it is given.
void AllInstruments::note_unknown_call(void* first_argument) {
  if (capturer) capturer->book.remove_kernel(static_cast<cl_kernel>(first_argument));
}

void AllInstruments::before_step() {
  if (launch_times) guarded([this] { launch_times->collect(false); });
}

void AllInstruments::end() {
  layer->runtime.debugger->forget_devices();
  end_launches();
}

// Exit handlers run in reverse, so one that is added once the driver is at work runs before the driver's own.
void collect_at_exit() noexcept {
  guarded([] {
    [[maybe_unused]] static const int registered = [] {
      // An application may close the loader, whose functions we then still call.
      if (const auto below = library_holding(reinterpret_cast<const void*>(layer->next.clGetEventInfo)))
        keep_loaded(below->path);
      return std::atexit(end_launches);
    }();
  });
}

extern "C" const Dispatch* clkiln_start_with_instruments(const Attachment* attachment) noexcept {
  try {
    return start_layer(*attachment, for_this_application(load_settings()), std::make_unique<AllInstruments>());
  } catch (const std::exception& trouble) {
    warn(trouble.what());
    return nullptr;
  }
}

extern "C" void clkiln_end_instruments() noexcept {
  if (layer != nullptr) layer->instruments->end();
}

}  // namespace clkiln
