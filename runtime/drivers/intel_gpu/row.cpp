// Intel's driver for its GPUs, whose compiler is IGC.
#include <array>

#include "runtime/drivers/driver_row.h"
#include "runtime/drivers/intel_gpu/container.h"
#include "runtime/drivers/intel_gpu/igc.h"
#include "runtime/drivers/intel_gpu/row.h"

namespace clkiln {
namespace {

// Device id, IP version and feature bits. Revisions show only in the image pitch alignment, which every key holds.
constexpr std::array intel_queries{0x4251U, 0x4250U, 0x4256U};

constexpr std::initializer_list<Names> intel_gpu_harmless_variables{
    // They place its own cache, and turn it off.
    {"NEO_CACHE_DIR", "NEO_CACHE_MAX_SIZE", "NEO_CACHE_PERSISTENT", "NEO_CACHE_STATS", "cl_cache_dir"},
    // They choose devices and engines.
    {"ZE_AFFINITY_MASK", "ZE_ENABLE_PCI_ID_DEVICE_ORDER", "ZEX_NUMBER_OF_CCS", "CreateMultipleRootDevices"},
    // It names the trace of a driver that stands in for a GPU.
    {"AUBDumpCaptureFileName"},
};

/// What the driver has in common with the one that takes its place on the newest GPUs.
constexpr DriverRow intel_compiler{
    .compiler =
        {
            .loaded_later = {"libigc.so.1", "libigdfcl.so.1", "libigc.so.2", "libigdfcl.so.2"},
            .linked = {"libLLVM*", "libclang*", "libopencl-clang*"},
            .config_files = {"igdrcl.config", "neo.config", "/tmp/IntelIGC/debugFlags/Options.txt"},
            .adapted_applications = {"FAHBench-gui", "FAHBench-cmd", "blender", "bforartists", "cycles"},
            .device_queries = intel_queries,
        },
    .environment =
        {
            .variables = {"IGC_*", "NEO_*", "ZE_*", "ZEX_*", "ZET_*", "ONEAPI_PVC_*", "sip*",
                          "OverrideDefaultFP64Settings", "IGC_EnableDPEmulation", "ZET_ENABLE_PROGRAM_DEBUGGING",
                          "NEOReadDebugKeys", "SetCommandStreamReceiver", "ProductFamilyOverride",
                          "HardwareInfoOverride", "UseAubStream", "EnableBlitterOperationsSupport",
                          "EnableTimestampWaitForQueues", "EnableTimestampPacket", "DisableDeepBind"},
            .harmless_variables = intel_gpu_harmless_variables,
            .option_variables = {"InjectApiBuildOptions", "NEO_InjectApiBuildOptions", "NEO_OCL_InjectApiBuildOptions",
                                 "InjectInternalBuildOptions", "NEO_InjectInternalBuildOptions",
                                 "NEO_OCL_InjectInternalBuildOptions", "IGC_ExtraOCLOptions",
                                 "IGC_ExtraOCLInternalOptions"},
            .dump_variables = {"IGC_ShaderDump*", "IGC_Dump*", "IGC_ShaderOverride"},
            .mixed_case_switch = "NEOReadDebugKeys",
            .own_cache_off = "NEO_CACHE_PERSISTENT=0",
            .folder_variables = {"NEO_CACHE_DIR", "cl_cache_dir"},
        },
    .headers = {.system_folders = with_relative_include},
};

bool links_executable(const Recipe& recipe) { return recipe.step == Step::link && recipe.makes_executable(); }

class IntelGpuBinaries : public BinaryFormat {
 public:
  bool recognises(std::string_view bytes) const override { return intel::is_patch_tokens(bytes); }
  std::optional<std::string> options(std::string_view bytes) const override {
    return intel::is_container_or_zebin(bytes) ? std::optional(intel::options_of(bytes)) : std::nullopt;
  }
  std::string with_options(std::string binary, const std::string& options) const override {
    return intel::with_options(std::move(binary), options);
  }
  std::string mended(std::string binary, const Recipe& recipe) const override {
    return links_executable(recipe) ? intel::with_work_group_rule(std::move(binary), recipe) : binary;
  }
  std::string unmended(std::string_view binary, const Recipe& recipe) const override {
    return links_executable(recipe) ? intel::without_work_group_rule(binary, recipe) : "";
  }
};
constexpr IntelGpuBinaries intel_gpu_binaries;

constexpr Names intel_gpu_libraries{"libigdrcl*"};
constexpr Names level_zero_libraries{"libze_intel_gpu.so*"};
constexpr Names intel_internal_options{gtpin_option.data()};

}  // namespace

extern constexpr DriverRow intel_gpu_row = [] {
  DriverRow row = intel_compiler;
  row.name = "Intel GPU";
  row.library = intel_gpu_libraries;
  row.back_end = &intel::igc;
  // Its cache looks for the exact text `#include`, and takes any other source to have no headers.
  row.headers.stale_own_cache = true;
  row.options = {
      .source_file_option = "-s", .links_take_debug_options = true, .internal_options = intel_internal_options};
  row.hazards = {.objects_give_empty_list = true, .loaded_objects_lose_non_uniform = true};
  row.rebuilds = {.one_option_string = true,
                  .first_device_speaks = true,
                  .lists_binary_for_all = true,
                  .kernels_follow_last_build = true,
                  .log_grows = true,
                  .binary_outlasts_compile = true,
                  .binary_outlasts_failure = true};
  row.binaries = &intel_gpu_binaries;
  return row;
}();

extern constexpr DriverRow early_intel_gpu_row = [] {
  DriverRow row = intel_gpu_row;
  row.below_version = {23, 0};
  row.rebuilds.kernels_follow_last_build = false;
  return row;
}();

/// On Intel's newest GPUs, the OpenCL functions are those of the Level Zero driver's library.
extern constexpr DriverRow intel_level_zero_row = [] {
  DriverRow row = intel_compiler;
  row.name = "Intel GPU on Level Zero";
  row.library = level_zero_libraries;
  row.untried = true;
  return cautious(row);
}();

}  // namespace clkiln
