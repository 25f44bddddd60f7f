// The functions that a loader calls, and the only ones that the library exports.
#include <CL/cl_layer.h>

#include <algorithm>
#include <array>

#include "layer/layer.h"
#include "runtime/cache/worker_process.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/libraries.h"
#include "runtime/support/os/streams.h"
#include "runtime/support/os/system.h"
#include "runtime/support/own_variables.h"

namespace clkiln {
namespace {

constexpr size_t all_entries = sizeof(Dispatch) / sizeof(void*);
constexpr size_t needed_entries = offsetof(Dispatch, clSetProgramSpecializationConstant) / sizeof(void*) + 1;
constexpr cl_uint layer_name_query = 0x4241;
constexpr const char* layer_name = "clkiln ";

/// A loader may read as many entries as it knows of, and takes a null one to mean "not mine".
std::array<void*, 2 * all_entries> our_table{};
bool attached = false;

/// A child must not inherit a lock that another thread held.
template <void (std::mutex::*Act)()>
void on_all_locks() {
  for (std::mutex* mutex : {&layer->programs.mutex(), &layer->kernels.mutex(), &layer->runtime.identities.mutex(),
                            &layer->runtime.trail.mutex(), &layer->background.mutex(), &CallbackState::mutex(),
                            &layer->timed_queues.mutex(), &mutex_of_pieces()})
    (mutex->*Act)();
  if (layer->launch_times) (layer->launch_times->mutex().*Act)();
  if (!layer->capturer) return;
  for (std::mutex* mutex :
       {&layer->capturer->mutex(), &layer->capturer->book.mutex(), &layer->captured_launches.mutex()})
    (mutex->*Act)();
}

/// The library is never unloaded, so this runs when the process exits, after the application's own exit handlers.
[[gnu::destructor]] void at_the_end() {
  if (layer == nullptr) return;
  layer->runtime.trail.end();
  layer->runtime.spool.finish_before_exit();
}

bool has_driver_with_own_files() {
  return std::ranges::any_of(driver_rows(), [](const DriverRow* row) {
    return !row->own_files.folder.empty() && !libraries_with_own_files(row->own_files).empty();
  });
}

bool is_clkiln(const std::string& library) {
  auto* info = reinterpret_cast<decltype(&clGetLayerInfo)>(exported_by(library, "clGetLayerInfo"));
  std::array<char, 64> name{};
  return info != nullptr && info(layer_name_query, name.size() - 1, name.data(), nullptr) == CL_SUCCESS &&
         std::string_view(name.data()).starts_with(layer_name);
}

/// Whether another installation's layer sees each build already. Layers are loaded from the lowest up.
bool has_copy_below(const Dispatch& below, const void* in_loader) {
  const auto path_of = [](const void* address) { return library_holding(address).value_or(Library()).path; };
  if (path_of(reinterpret_cast<const void*>(below.clBuildProgram)) == path_of(in_loader)) return false;
  const Strings libraries = loaded_libraries();
  return std::any_of(libraries.begin(), std::ranges::find(libraries, path_of(our_table.data())), is_clkiln);
}

void start(cl_uint entries, const Dispatch& below, const void* in_loader) {
  // Children must still get the layer that they would have got without us.
  restore_first_colon("OPENCL_LAYERS", "libclkiln.so");
  if (const std::string marker = variable(run_marker_variable); !marker.empty()) remove_empty_folder(marker);
  Settings settings = for_this_application(load_settings());
  for (const std::string& problem : settings.problems) warn(problem);
  prepare_hashing();
  worker_path();  // our own path may be relative to the working folder of this moment
  Dispatch next{};
  std::memcpy(&next, &below, std::min<size_t>(entries, all_entries) * sizeof(void*));
  LayersBelow layers_below(next, in_loader);
  const bool first = layer == nullptr;
  const bool may_see_files = settings.mode != Mode::off && has_driver_with_own_files();
  layer = new Layer(may_see_files ? with_doubt_about_other_calls(next) : next, std::move(settings));
  layer->runtime.layers_below = std::move(layers_below);
  if (const auto loader = library_holding(in_loader)) layer->runtime.identities.set_loader(absolute_path(loader->path));
  attached = true;
  if (first) around_each_fork(on_all_locks<&std::mutex::lock>, on_all_locks<&std::mutex::unlock>);

  if (!layer->runtime.settings.debugger.empty() && layer->runtime.debugger.active()) {
    // For loaders that never call clDeinitLayer. Made after the plug-in's own statics, so that it ends before them.
    static const std::unique_ptr<SourceLevelDebugger, void (*)(SourceLevelDebugger*)> farewell(
        &layer->runtime.debugger, [](SourceLevelDebugger* debugger) { debugger->forget_devices(); });
  }
  Dispatch table = next;
  route_programs(table);
  route_kernels(table);
  route_extensions(table);
  if (const std::string path = variable(run_profile_variable); !path.empty()) {
    layer->launch_times = std::make_unique<LaunchTimes>(layer->runtime, path, !variable(run_trace_variable).empty());
    route_queues(table);
  }
  layer->runtime.sees_all_launches = may_see_files;
  if (layer->launch_times || layer->runtime.sees_all_launches) route_launches(table);
  if (const std::string folder = variable(run_capture_variable); !folder.empty()) {
    layer->capturer = std::make_unique<Capturer>(layer->runtime, folder);
    route_capturing(table);
  }
  std::memcpy(our_table.data(), &table, sizeof table);
}

cl_int attach(cl_uint entries, const Dispatch* below, cl_uint* entries_returned, const Dispatch** table,
              const void* in_loader) {
  if (below == nullptr || entries_returned == nullptr || table == nullptr || entries < needed_entries)
    return CL_INVALID_VALUE;
  *entries_returned = entries;
  *table = below;
  // A second loader in the process, a second mention in OPENCL_LAYERS or a second copy gets a layer that does nothing.
  // So does one for which we cannot start.
  try {
    if (attached || !variable(own_process_variable).empty() || has_copy_below(*below, in_loader)) return CL_SUCCESS;
    start(entries, *below, in_loader);
    *entries_returned = std::min<size_t>(entries, all_entries);
    *table = reinterpret_cast<const Dispatch*>(our_table.data());
  } catch (const std::exception& trouble) {
    warn(trouble.what());
  }
  return CL_SUCCESS;
}

}  // namespace

extern "C" {

cl_int clGetLayerInfo(cl_layer_info name, size_t size, void* value, size_t* size_returned) {
  try {
    const Query query{name, size, value, size_returned};
    if (name == CL_LAYER_API_VERSION) return query.reply(Answer::of<cl_layer_api_version>(CL_LAYER_API_VERSION_100));
    return name == layer_name_query ? query.reply(Answer::of_text(std::string(layer_name) + CLKILN_VERSION))
                                    : CL_INVALID_VALUE;
  } catch (const std::bad_alloc&) {
    return CL_OUT_OF_HOST_MEMORY;
  }
}

cl_int clInitLayer(cl_uint entries, const Dispatch* below, cl_uint* entries_returned, const Dispatch** table) {
  return attach(entries, below, entries_returned, table, __builtin_return_address(0));
}

cl_int clInitLayerWithProperties(cl_uint entries, const Dispatch* below, cl_uint* entries_returned,
                                 const Dispatch** table, const cl_ulong* /*properties*/) {
  return attach(entries, below, entries_returned, table, __builtin_return_address(0));
}

/// The loader is going away. Programs that are still alive belong to the driver, so our records of them are left alone.
cl_int clDeinitLayer() {
  attached = false;
  if (layer == nullptr) return CL_SUCCESS;
  layer->runtime.debugger.forget_devices();
  end_launches();
  return CL_SUCCESS;
}

}  // extern "C"
}  // namespace clkiln
