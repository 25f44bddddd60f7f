// AMD's ROCm driver.
#include <array>

#include "runtime/drivers/driver_row.h"

namespace clkiln {
namespace {

// Wavefront width, and the graphics IP's major and minor version. The last follows the card's memory, and is a macro.
constexpr std::array<unsigned, 4> amd_queries{0x4043, 0x404a, 0x404b, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE};

constexpr std::initializer_list<Names> amd_harmless_variables{
    // They place its own cache, and turn it off.
    {"AMD_COMGR_CACHE", "AMD_COMGR_CACHE_DIR", "AMD_COMGR_CACHE_POLICY"},
    // They turn on messages.
    {"AMD_LOG_LEVEL", "AMD_LOG_LEVEL_FILE", "AMD_LOG_LEVEL_SIZE", "AMD_LOG_MASK"},
    // They choose devices.
    {"ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"},
    // They turn on messages, and choose how memory is mapped.
    {"HSAKMT_DEBUG_LEVEL", "OPENCL_USE_NC_MEMORY_POLICY"},
    // Clang looks for a linker in them, but the one inside comgr is used.
    {"PATH", "COMPILER_PATH"},
    // They apply to other languages.
    {"OBJC_INCLUDE_PATH", "OBJCPLUS_INCLUDE_PATH"},
    // It sets the clock's macros, and a source that uses those is not cached.
    {"SOURCE_DATE_EPOCH"},
};

DeviceIds offline_devices(const Dispatch& cl, cl_platform_id platform) {
  if (!contains(ask(cl.clGetPlatformInfo, CL_PLATFORM_EXTENSIONS, platform).text(), "cl_amd_")) return {};
  constexpr cl_context_properties with_offline_devices = 0x403f;
  const std::array<cl_context_properties, 5> properties{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform), with_offline_devices, 1, 0};
  const OwnedContext context(
      cl, cl.clCreateContextFromType(properties.data(), CL_DEVICE_TYPE_ALL, nullptr, nullptr, nullptr));
  return ask(cl.clGetContextInfo, CL_CONTEXT_DEVICES, context.get()).array<cl_device_id>();
}

}  // namespace

extern constexpr DriverRow amd_row{
    .name = "AMD",
    .library = {"libamdocl*"},
    .compiler =
        {
            .loaded_later = {"libamd_comgr.so.2", "libamd_comgr.so.3"},
            .linked = {"libLLVM*", "libclang*", "libamd_comgr*"},
            .option_file_folders = {"$LLVM_PATH/bin", "{prefix}/llvm/bin", "{folder}/llvm/bin", "{prefix}/bin",
                                    "/usr/llvm/bin"},
            .option_file_names = {"clang.cfg", "amdgcn-amd-amdhsa.cfg", "amdgcn-amd-amdhsa-clang.cfg"},
            .device_macros = "CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE",
            .device_queries = amd_queries,
        },
    .environment =
        {
            // The driver takes its own settings from the whole environment at once, where the audit cannot see which.
            .variables = {"AMD_*", "GPU_*", "ROC_*", "OCL_CODE_*", "OCL_SET_*", "DEBUG_CLR_*", "HSA_*", "LLVM_PATH",
                          "ROCM_PATH", "HIP_PATH", "HIP_DEVICE_LIB_PATH", "CLANG_NO_DEFAULT_CONFIG", "LLD_VERSION",
                          "HSA_OVERRIDE_GFX_VERSION", "HSA_XNACK", "GPU_ENABLE_WAVE32_MODE", "GPU_ENABLE_WGP_MODE"},
            .harmless_variables = amd_harmless_variables,
            .option_variables = {"AMD_OCL_BUILD_OPTIONS_APPEND", "AMD_OCL_BUILD_OPTIONS", "AMD_OCL_LINK_OPTIONS",
                                 "AMD_OCL_LINK_OPTIONS_APPEND", "AMD_COMGR_DRIVER_OPTIONS_APPEND", "CPATH",
                                 "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"},
            .dump_variables = {"AMD_COMGR_SAVE_TEMPS", "GPU_DUMP_*", "OCL_STUB_PROGRAMS", "LLD_REPRODUCE", "CL_AGENT"},
            .own_cache_off = "AMD_COMGR_CACHE=0",
            .folder_variables = {"AMD_COMGR_CACHE_DIR"},
        },
    .headers =
        {
            .own_folders = {"$TMPDIR/comgr/input", "/tmp/comgr/input"},
            .inner_folders = {"{own}"},
        },
    .options = {.debug_option_trouble = "takes it only from AMD_OCL_BUILD_OPTIONS_APPEND"},
    .hazards = {.objects_list_no_kernels = true, .objects_give_empty_list = true},
    .rebuilds =
        {
            .drops_other_devices = true,
            .one_state = true,
            .queues_builds = true,
            .remembers_failure = true,
            .compiles_only_if_held_once = true,
        },
    .offline =
        {
            // Each source's folder is given with -I, which the driver also hands to a later stage that warns of it.
            .noise_in_logs = "argument unused during compilation: '-I ",
            .absent_names = {"gfx*"},
            .absent_to_check = {"gfx1030", "gfx1100"},
            .package = "rocm-opencl-icd",
            .absent_devices = offline_devices,
        },
};

}  // namespace clkiln
