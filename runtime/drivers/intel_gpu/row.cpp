// Intel's driver for its GPUs, whose compiler is IGC.
#include <array>

#include "runtime/drivers/harmless.h"
#include "runtime/drivers/intel_gpu/archive.h"
#include "runtime/drivers/intel_gpu/container.h"
#include "runtime/drivers/intel_gpu/row.h"

namespace clkiln {
namespace {

// Device id, IP version and feature bits. Revisions show only in the image pitch alignment, which every key holds.
constexpr std::array intel_queries{0x4251U, 0x4250U, 0x4256U};

constexpr std::array intel_gpu_harmless_variables{
    Harmless{"NEO_CACHE_DIR NEO_CACHE_MAX_SIZE NEO_CACHE_PERSISTENT NEO_CACHE_STATS cl_cache_dir",
             "They place its own cache, and turn it off."},
    Harmless{"ZE_AFFINITY_MASK ZE_ENABLE_PCI_ID_DEVICE_ORDER ZEX_NUMBER_OF_CCS CreateMultipleRootDevices",
             "They choose devices and engines."},
    Harmless{"AUBDumpCaptureFileName", "It names the trace of a driver that stands in for a GPU."},
};
constexpr std::array intel_gpu_harmless_files{
    Harmless{"*/cl_cache */cl_cache/*.cl_cache", "This is its own cache."},
    Harmless{"*/modules.idx", "It is an index that speeds up the search in modules, and holds no code."},
};

/// What the driver has in common with the one that takes its place on the newest GPUs.
constexpr DriverRow intel_compiler{
    .loaded_later = "libigc.so.1 libigdfcl.so.1 libigc.so.2 libigdfcl.so.2",
    .linked = "libLLVM* libclang* libopencl-clang*",
    .config_files = "igdrcl.config neo.config /tmp/IntelIGC/debugFlags/Options.txt",
    .adapted_applications = "FAHBench-gui FAHBench-cmd blender bforartists cycles",
    .device_queries = intel_queries,
    .harmless_files = intel_gpu_harmless_files,
    .variables =
        "IGC_* NEO_* ZE_* ZEX_* ZET_* ONEAPI_PVC_* sip* OverrideDefaultFP64Settings IGC_EnableDPEmulation "
        "ZET_ENABLE_PROGRAM_DEBUGGING NEOReadDebugKeys SetCommandStreamReceiver ProductFamilyOverride "
        "HardwareInfoOverride UseAubStream EnableBlitterOperationsSupport EnableTimestampWaitForQueues "
        "EnableTimestampPacket DisableDeepBind",
    .harmless_variables = intel_gpu_harmless_variables,
    .option_variables =
        "InjectApiBuildOptions NEO_InjectApiBuildOptions NEO_OCL_InjectApiBuildOptions InjectInternalBuildOptions "
        "NEO_InjectInternalBuildOptions NEO_OCL_InjectInternalBuildOptions IGC_ExtraOCLOptions "
        "IGC_ExtraOCLInternalOptions",
    .dump_variables = "IGC_ShaderDump* IGC_Dump* IGC_ShaderOverride",
    .mixed_case_switch = "NEOReadDebugKeys",
    .stand_in_switch = "SetCommandStreamReceiver",
    .second_stand_in = "CreateMultipleRootDevices=2",
    .own_cache_off = "NEO_CACHE_PERSISTENT=0",
    .folder_variables = "NEO_CACHE_DIR cl_cache_dir",
    .message_that_hides_errors = "Unrecognized build options",
    .system_folders = with_relative_include,
};

/// The headers of patch tokens hold a hash of the options, so only the kernels' code counts.
BinaryParts patch_token_parts(std::string_view bytes) {
  BinaryParts parts;
  for (KernelInfo& kernel : intel::decode_patch_tokens(bytes)) parts.emplace_back(kernel.name, std::move(kernel.isa));
  return parts;
}

BinaryParts members_of_archive(std::string_view bytes) {
  return intel::is_archive(bytes) ? intel::read_archive(bytes) : BinaryParts();
}

std::optional<ProgramInfo> decode_intel_binary(std::string_view bytes) {
  const std::string code = intel::device_binary_in(bytes);
  if (code.empty()) return std::nullopt;
  return ProgramInfo{intel::target_of(code), intel::options_of(bytes), intel::decode_kernels(bytes)};
}

Codes code_of_intel_gpu(std::string_view bytes) {
  const std::string code = intel::device_binary_in(bytes);
  return code.empty() ? Codes() : Codes{{Code::Form::intel_gpu, std::string(bytes), "", intel::target_of(code)}};
}

bool links_executable(const Recipe& recipe) { return recipe.step == Step::link && recipe.makes_executable(); }

std::string with_rule_of_link(std::string binary, const Recipe& recipe) {
  return links_executable(recipe) ? intel::with_work_group_rule(std::move(binary), recipe) : binary;
}

std::string without_rule_of_link(std::string_view binary, const Recipe& recipe) {
  return links_executable(recipe) ? intel::without_work_group_rule(binary, recipe) : "";
}

}  // namespace

extern constexpr DriverRow intel_gpu_row = [] {
  DriverRow row = intel_compiler;
  row.name = "Intel GPU";
  row.library = "libigdrcl*";
  // Its cache looks for the exact text `#include`, and takes any other source to have no headers.
  row.stale_own_cache = true;
  row.objects_give_empty_list = row.one_option_string = row.first_device_speaks = row.lists_binary_for_all = true;
  row.log_grows = row.keeps_non_uniform = row.rebuild_damages_heap = true;
  row.kernels_follow_last_build = row.binary_outlasts_compile = true;
  row.binary_outlasts_failure = true;
  row.loaded_objects_lose_non_uniform = true;
  row.back_end = "IGC";
  row.internal_options = gtpin_option;
  row.source_file_option = "-s";
  row.links_take_debug_options = true;
  row.hooks = {.recognises = intel::is_patch_tokens,
               .parts = patch_token_parts,
               .members = members_of_archive,
               .decode = decode_intel_binary,
               .code = code_of_intel_gpu,
               .spirv = intel::intermediate_in,
               .debug_data = intel::debug_data_in,
               .make_lasting = with_rule_of_link,
               .unmended = without_rule_of_link};
  return row;
}();

extern constexpr DriverRow early_intel_gpu_row = [] {
  DriverRow row = intel_gpu_row;
  row.below_version = 23;
  row.kernels_follow_last_build = false;
  return row;
}();

/// On Intel's newest GPUs, the OpenCL functions are those of the Level Zero driver's library.
extern constexpr DriverRow intel_level_zero_row = [] {
  DriverRow row = intel_compiler;
  row.name = "Intel GPU on Level Zero";
  row.library = "libze_intel_gpu.so*";
  row.untried = true;
  return cautious(row);
}();

}  // namespace clkiln
