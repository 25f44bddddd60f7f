#include "runtime/model/driver_table.h"

#include <algorithm>
#include <array>

#include "runtime/support/text.h"

namespace clkiln {
namespace {

// Device id, IP version and feature bits. Revisions show only in the image pitch alignment, which every key holds.
constexpr std::array intel_queries{0x4251U, 0x4250U, 0x4256U};
// Compute capability, major and minor, and registers for each block.
constexpr std::array nvidia_queries{0x4000U, 0x4001U, 0x4002U};
// Wavefront width, and the graphics IP's major and minor version.
constexpr std::array amd_queries{0x4043U, 0x404aU, 0x404bU};

constexpr std::array rows{
    DriverRow{
        .name = "PoCL",
        .library = "libpocl.so*",
        // The hash of the built-in function library is compiled into libpocl, so its build id covers that too.
        .linked = "libLLVM* libclang*",
        .variables = "POCL_*",
        .harmless_variables = "POCL_CACHE_DIR POCL_KERNEL_CACHE POCL_DEBUG* POCL_TRACING* POCL_DEVICES POCL_AFFINITY "
                              "POCL_MAX_PTHREAD_COUNT POCL_PTHREAD_MIN_THREADS POCL_CPU_MAX_CU_COUNT "
                              "POCL_CPU_MIN_CU_COUNT POCL_MAX_COMPUTE_UNITS POCL_MEMORY_LIMIT",
        .option_variables = "POCL_EXTRA_BUILD_FLAGS",
        .dump_variables = "POCL_LEAVE_KERNEL_COMPILER_TEMP_FILES POCL_VECTORIZER_REMARKS POCL_DEBUG_LLVM_PASSES",
        .own_cache_off = "POCL_KERNEL_CACHE=0",
        .system_folders = "",
        // The first binary query compiles every kernel, at up to ten times the cost of the build. A binary holds the
        // code that launches specialised only if it is first asked for after them.
        .costly_binary = true,
        .one_state = true,
        .queues_builds = true,
    },
    DriverRow{
        .name = "rusticl",
        .library = "libRusticlOpenCL.so*",
        .linked = "libLLVM* libclang* libgallium*",
        .variables = "RUSTICL_* CLC_DEBUG",
        .harmless_variables = "RUSTICL_ENABLE",
        .dump_variables = "RUSTICL_DEBUG CLC_DEBUG",
        // Mesa's shader cache is keyed by the source and options alone.
        .stale_own_cache = true,
        .queues_builds = true,
        .keeps_old_kernels = true,
        .holds_finished_kernels = true,
        .refuses_debug_option = true,
    },
    DriverRow{
        .name = "Intel GPU",
        .library = "libigdrcl*",
        .loaded_later = "libigc.so.1 libigdfcl.so.1 libigc.so.2 libigdfcl.so.2",
        .linked = "libLLVM* libclang* libopencl-clang*",
        .config_files = "igdrcl.config neo.config",
        .device_queries = intel_queries,
        .variables = "IGC_* NEO* OverrideDefaultFP64Settings ZET_ENABLE_PROGRAM_DEBUGGING",
        .harmless_variables = "NEO_CACHE_* ZE_AFFINITY_MASK AUBDump* CreateMultipleRootDevices cl_cache_dir",
        .option_variables =
            "InjectInternalBuildOptions InjectApiBuildOptions IGC_ExtraOCLOptions IGC_ExtraOCLInternalOptions",
        .dump_variables = "IGC_ShaderDump* IGC_Dump* IGC_ShaderOverride",
        .mixed_case_switch = "NEOReadDebugKeys",
        // Its cache looks for the exact text `#include`, and takes any other source to have no headers.
        .stale_own_cache = true,
        .one_option_string = true,
        .log_grows = true,
        .intel_gpu = true,
    },
    DriverRow{
        .name = "Intel CPU",
        .library = "libintelocl.so* libintelocl_emu.so*",
        .files_beside = "cl.cfg cl.fpga_emu.cfg libcommon_clang.so{version} clbltfnshared.rtl cllibrary.rtl",
        .variables = "CL_CONFIG_* VOLCANO_*",
        .harmless_variables = "CL_CONFIG_LOG_FILE CL_CONFIG_CPU_TBB_NUM_WORKERS",
        .option_variables = "VOLCANO_CLANG_OPTIONS",
        .dump_variables = "CL_CONFIG_DUMP_*",
        .processor_variable = "CL_CONFIG_CPU_TARGET_ARCH",
        .forgets_released_programs = true,
    },
    DriverRow{
        .name = "NVIDIA",
        .library = "libnvidia-opencl.so*",
        .loaded_later = "libnvidia-nvvm.so.4 libnvidia-ptxjitcompiler.so.1 libnvidia-compiler.so{version}",
        .device_queries = nvidia_queries,
        .variables = "CUDA_FORCE_PTX_JIT CUDA_DISABLE_PTX_JIT",
        .harmless_variables = "CUDA_CACHE_* CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER",
        .source_name_in_logs = "<kernel>",
        .binary_is_ptx = true,
        .stale_own_cache = true,
    },
    DriverRow{
        .name = "AMD",
        .library = "libamdocl*",
        .loaded_later = "libamd_comgr.so.2 libamd_comgr.so.3",
        .linked = "libLLVM* libclang* libamd_comgr*",
        .device_queries = amd_queries,
        .variables = "AMD_OCL_* AMD_COMGR_* GPU_ENABLE_WAVE32_MODE GPU_ENABLE_WGP_MODE LLVM_PATH ROCM_PATH "
                     "HSA_OVERRIDE_GFX_VERSION HSA_XNACK CPATH C_INCLUDE_PATH",
        .harmless_variables = "AMD_COMGR_CACHE* AMD_LOG_* ROCR_VISIBLE_DEVICES GPU_DEVICE_ORDINAL",
        .option_variables =
            "AMD_OCL_BUILD_OPTIONS* AMD_OCL_LINK_OPTIONS* AMD_COMGR_DRIVER_OPTIONS_APPEND CPATH C_INCLUDE_PATH",
        .dump_variables = "AMD_COMGR_SAVE_TEMPS GPU_DUMP_*",
    },
};

constexpr DriverRow unknown{.name = "unknown",
                            .library = "*",
                            .linked = "libLLVM* libclang*",
                            .stale_own_cache = true,
                            .holds_finished_kernels = true};

}  // namespace

const DriverRow* find_driver_row(std::string_view library_name) {
  const auto* row =
      std::ranges::find_if(rows, [&](const DriverRow& r) { return matches_any(r.library, library_name); });
  return row == rows.end() ? nullptr : row;
}

const DriverRow& unknown_driver_row() { return unknown; }

const DriverRow& igc_driver_row() { return *std::ranges::find(rows, true, &DriverRow::intel_gpu); }

const DriverRow& row_with_processor_variable() {
  return *std::ranges::find_if(rows, [](const DriverRow& row) { return !row.processor_variable.empty(); });
}

bool is_driver_binary(std::string_view bytes) {
  const std::string_view start = bytes.substr(0, 256);
  const bool rusticl = start.starts_with("rusticl") || (start.starts_with(std::string_view("\1\0\0\0", 4)) &&
                                                        contains(start.substr(0, 32), "\x03\x02\x23\x07"));
  return rusticl || matches_any("\177ELF* poclbin* CTNI* BC\xc0\xde*", start) ||
         (start.starts_with("//") && contains(start, "Generated by NVIDIA"));
}

}  // namespace clkiln
