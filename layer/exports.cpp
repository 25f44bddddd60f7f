// The functions that a loader calls, and the only ones that the library exports.
#include <CL/cl_layer.h>

#include <algorithm>
#include <array>

#include "layer/attaching.h"
#include "runtime/support/os/libraries.h"
#include "runtime/support/os/streams.h"
#include "runtime/support/os/system.h"
#include "runtime/support/own_variables.h"

namespace clkiln {
namespace {

constexpr size_t needed_entries = offsetof(Dispatch, clSetProgramSpecializationConstant) / sizeof(void*) + 1;
constexpr cl_uint layer_name_query = 0x4241;
constexpr const char* layer_name = "clkiln ";

bool attached = false;
/// Null unless the library of instruments is at work in our place.
decltype(&clkiln_end_instruments) end_instruments = nullptr;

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
  return std::any_of(libraries.begin(), std::ranges::find(libraries, path_of(&attached)), is_clkiln);
}

bool needs_instruments(const Settings& settings) {
  return settings.debug || !settings.debugger.empty() || !settings.source_dir.empty() || !settings.report_dir.empty() ||
         !variable(run_profile_variable).empty() || !variable(run_capture_variable).empty();
}

/// Null if their library does not start.
const Dispatch* start_instruments(const Attachment& attachment) {
  const SharedLibrary library(own_prefix() + "/libexec/clkiln-instruments.so", SharedLibrary::Binding::now);
  auto* start_them = library.function<decltype(clkiln_start_with_instruments)>("clkiln_start_with_instruments");
  if (start_them == nullptr) {
    warn(fmt::format("there is no capture, profile, debugger, source_dir or report_dir: {}", library.trouble()));
    return nullptr;
  }
  const Dispatch* table = start_them(&attachment);
  if (table != nullptr) end_instruments = library.function<decltype(clkiln_end_instruments)>("clkiln_end_instruments");
  return table;
}

const Dispatch* start(const Attachment& attachment) {
  // Children must still get the layer that they would have got without us.
  restore_first_colon("OPENCL_LAYERS", "libclkiln.so");
  if (const std::string marker = variable(run_marker_variable); !marker.empty()) remove_empty_folder(marker);
  Settings settings = for_this_application(load_settings());
  const Dispatch* table = needs_instruments(settings) ? start_instruments(attachment) : nullptr;
  return table != nullptr ? table : start_layer(attachment, std::move(settings), nullptr);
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
    *table = start({entries, below, in_loader, &attached});
    attached = true;
    *entries_returned = std::min<size_t>(entries, all_entries);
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
  if (end_instruments != nullptr) std::exchange(end_instruments, nullptr)();
  return CL_SUCCESS;
}

}  // extern "C"
}  // namespace clkiln
