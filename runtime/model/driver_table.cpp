#include "runtime/model/driver_table.h"

#include <algorithm>
#include <array>

#include "runtime/model/harmless_lists.h"
#include "runtime/support/text.h"

namespace clkiln {
namespace {

// Device id, IP version and feature bits. Revisions show only in the image pitch alignment, which every key holds.
constexpr std::array intel_queries{0x4251U, 0x4250U, 0x4256U};
// Compute capability, major and minor, and registers for each block.
constexpr std::array nvidia_queries{0x4000U, 0x4001U, 0x4002U};
// Wavefront width, and the graphics IP's major and minor version.
constexpr std::array amd_queries{0x4043U, 0x404aU, 0x404bU};

/// Assumes the worst, wherever that costs little.
constexpr DriverRow cautious(DriverRow row) {
  row.stale_own_cache = row.holds_finished_kernels = row.may_forget_constants = true;
  row.apostrophes_quote = row.first_device_speaks = row.no_names_may_crash = true;
  row.rebuilds_unknown = row.rebuild_damages_heap = row.untried;
  return row;
}

constexpr std::string_view intel_gpu_variables =
    "IGC_* NEO* ZE_* ZEX_* ZET_* ONEAPI_PVC_* OverrideDefaultFP64Settings sip*";
constexpr std::string_view intel_gpu_option_variables =
    "InjectApiBuildOptions *InjectApiBuildOptions *InjectInternalBuildOptions IGC_ExtraOCLOptions "
    "IGC_ExtraOCLInternalOptions";
constexpr std::string_view intel_gpu_dump_variables = "IGC_ShaderDump* IGC_Dump* IGC_ShaderOverride";
constexpr std::string_view intel_gpu_config_files = "igdrcl.config neo.config /tmp/IntelIGC/debugFlags/Options.txt";
constexpr std::string_view igc_libraries = "libigc.so.1 libigdfcl.so.1 libigc.so.2 libigdfcl.so.2";
constexpr std::string_view with_relative_include = "include /usr/local/include /usr/include";

constexpr DriverRow rusticl{
    .name = "rusticl",
    .library = "libRusticlOpenCL.so*",
    .linked = "libLLVM* libclang* libgallium*",
    .harmless_files = harmless::rusticl_files,
    // Mesa takes each option of its drirc files from the environment too. Those are the ones in lower case.
    .variables =
        "RUSTICL_* MESA_* GALLIUM_* GALLIVM_* LP_* DRAW_* NIR_* TGSI_* R600_* LIBGL_ALWAYS_SOFTWARE "
        "AMD_DEBUG INTEL_DEBUG allow_* force_* glsl_* glx_* glthread_* ignore_* disable_* mesa_* pp_* "
        "transcode_* vs_position_* always_have_depth_buffer do_dce_* indirect_gl_* keep_native_* "
        "override_vram_size reuse_gl_names alias_shader_extension vertex_program_default_out "
        "zero_invalidated_buffers",
    .harmless_variables = harmless::rusticl_variables,
    .dump_variables = "RUSTICL_DEBUG CLC_DEBUG MESA_SPIRV_DUMP_PATH MESA_SPIRV_READ_PATH",
    .own_cache_off = "MESA_SHADER_CACHE_DISABLE=true",
    .own_folders = "$TMPDIR/openclon12 /tmp/openclon12",
    .inner_folders = "/usr/lib/llvm/lib/clang/version/include",
    .first_headers = "opencl-c-base.h opencl-c.h",
    // Mesa's shader cache is keyed by the source and options alone.
    .stale_own_cache = true,
    .may_forget_constants = true,
    .objects_may_abort = true,
    .objects_give_empty_list = true,
    .loaded_objects_look_unbuilt = true,
    .queues_builds = true,
    .holds_finished_kernels = true,
    .debug_option_trouble = "refuses it",
};

/// Until Mesa 24, kernels are compiled only when they are made.
constexpr DriverRow early(DriverRow row) {
  row.below_version = 24;
  row.kernels_may_abort = row.lists_kernels_at_random = row.keeps_old_kernels = true;
  return row;
}

constexpr std::array rows{
    DriverRow{
        .name = "PoCL",
        .library = "libpocl.so*",
        // The hash of the built-in function library is compiled into libpocl, so its build id covers that too.
        .linked = "libLLVM* libclang*",
        .gpu_libraries = "libcuda.so.1 libnvidia-ptxjitcompiler.so.1 libze_loader.so.1 libze_intel_gpu.so.1 "
                         "libze_intel_vpu.so.1 libze_intel_npu.so.1 libigc.so.1 libigc.so.2",
        .gpu_files = "{folder}/pocl/libpocl-devices-cuda.so {folder}/pocl/libpocl-devices-level0.so "
                     "$POCL_CUDA_TOOLKIT_PATH/nvvm/libdevice/libdevice.10.bc $CUDA_HOME/nvvm/libdevice/libdevice.10.bc "
                     "{prefix}/nvvm/libdevice/libdevice.10.bc /usr/local/cuda/nvvm/libdevice/libdevice.10.bc "
                     "/usr/local/lib/cuda/nvvm/libdevice/libdevice.10.bc /usr/lib/cuda/nvvm/libdevice/libdevice.10.bc "
                     "/usr/lib/nvidia-cuda-toolkit/libdevice/libdevice.10.bc",
        .gpu_variables = "CUDA_HOME CUDA_FORCE_PTX_JIT IGC_* NEO* ZET_* ONEAPI_PVC_* OverrideDefaultFP64Settings",
        .harmless_files = harmless::pocl_files,
        .variables = "POCL_*",
        .harmless_variables = harmless::pocl_variables,
        .option_variables = "POCL_EXTRA_BUILD_FLAGS",
        .reread_variables = "POCL_EXTRA_BUILD_FLAGS",
        .dump_variables = "POCL_LEAVE_KERNEL_COMPILER_TEMP_FILES POCL_VECTORIZER_REMARKS POCL_DEBUG_LLVM_*",
        .own_cache_off = "POCL_KERNEL_CACHE=0",
        .system_folders = "include",
        .own_folders = "$POCL_CACHE_DIR $XDG_CACHE_HOME/pocl/kcache $HOME/.cache/pocl/kcache /tmp/pocl/kcache",
        .inner_folders = "{own}/x {prefix}/share/pocl/include /usr/share/pocl/include",
        .builtin_prefix = "_cl_",
        // The first binary query compiles every kernel, at up to ten times the cost of the build. A binary holds the
        // code that launches specialised only if it is first asked for after them.
        .costly_binary = true,
        .objects_give_empty_list = true,
        .one_state = true,
        .queues_builds = true,
        .options_logged_once = "-cl-uniform-work-group-size -cl-no-subgroup-ifp",
    },
    early(rusticl),
    rusticl,
    DriverRow{
        .name = "Intel GPU",
        .library = "libigdrcl*",
        .loaded_later = igc_libraries,
        .linked = "libLLVM* libclang* libopencl-clang*",
        .config_files = intel_gpu_config_files,
        .device_queries = intel_queries,
        .harmless_files = harmless::intel_gpu_files,
        .variables = intel_gpu_variables,
        .harmless_variables = harmless::intel_gpu_variables,
        .option_variables = intel_gpu_option_variables,
        .dump_variables = intel_gpu_dump_variables,
        .mixed_case_switch = "NEOReadDebugKeys",
        .own_cache_off = "NEO_CACHE_PERSISTENT=0",
        .system_folders = with_relative_include,
        // Its cache looks for the exact text `#include`, and takes any other source to have no headers.
        .stale_own_cache = true,
        .objects_give_empty_list = true,
        .one_option_string = true,
        .first_device_speaks = true,
        .lists_binary_for_all = true,
        .log_grows = true,
        .keeps_non_uniform = true,
        .rebuild_damages_heap = true,
        .intel_gpu = true,
    },
    DriverRow{
        .name = "Intel CPU",
        .library = "libintelocl.so* libintelocl_emu.so*",
        .files_beside = "cl.cfg cl.fpga_emu.cfg libcommon_clang.so{version} clbltfnshared.rtl cllibrary.rtl",
        .config_files = "cl.cfg",
        .harmless_files = harmless::intel_cpu_files,
        .variables = "CL_CONFIG_* VOLCANO_* DISABLE_INFER_AS ICX_S2O NO_OVERRIDE_CLANG_VERSION",
        .harmless_variables = harmless::intel_cpu_variables,
        .option_variables = "OPENCL_PROGRAM_COMPILE_OPTIONS VOLCANO_CLANG_OPTIONS",
        .dump_variables = "CL_CONFIG_DUMP_* OCLBACKEND_PLUGINS",
        .processor_variable = "CL_CONFIG_CPU_TARGET_ARCH",
        .system_folders = with_relative_include,
        .skips_equal_rebuild = true,
        .compile_keeps_executable = true,
        .build_keeps_link = true,
        .remembers_failure = true,
        .forgets_released_programs = true,
    },
    DriverRow{
        .name = "NVIDIA",
        .library = "libnvidia-opencl.so*",
        .loaded_later = "libnvidia-nvvm.so.4 libnvidia-ptxjitcompiler.so.1 libnvidia-compiler.so{version}",
        .config_files = "cl_kernel.h.pch",
        .device_queries = nvidia_queries,
        .harmless_files = harmless::nvidia_files,
        .variables =
            "CUDA_* CUDBG_* __CUDA_* NVCL_* NVVM* LIBNVVM_* NV_OPENCL_* CAN_FINALIZE_DEBUG DISABLE_MERCURY_IMAGE_DCI "
            "FORCE_ENABLE_COOPERATIVE_LAUNCH_PATCH",
        .harmless_variables = harmless::nvidia_variables,
        .dump_variables = "DUMP_KNOBS_TO_FILE",
        .own_cache_off = "CUDA_CACHE_DISABLE=1",
        .source_name_in_logs = "<kernel>",
        .system_folders = with_relative_include,
        .first_headers = "cl_kernel.h",
        .binary_is_ptx = true,
        .apostrophes_quote = true,
        .stale_own_cache = true,
        .no_names_may_crash = true,
        .objects_give_empty_list = true,
        .compile_keeps_executable = true,
        .compiles_despite_kernels = true,
    },
    DriverRow{
        .name = "AMD",
        .library = "libamdocl*",
        .loaded_later = "libamd_comgr.so.2 libamd_comgr.so.3",
        .linked = "libLLVM* libclang* libamd_comgr*",
        .config_files = "$LLVM_PATH/bin/clang.cfg $LLVM_PATH/bin/amdgcn-amd-amdhsa.cfg "
                        "$LLVM_PATH/bin/amdgcn-amd-amdhsa-clang.cfg {prefix}/llvm/bin/clang.cfg "
                        "{prefix}/llvm/bin/amdgcn-amd-amdhsa.cfg {prefix}/llvm/bin/amdgcn-amd-amdhsa-clang.cfg "
                        "/usr/llvm/bin/clang.cfg /usr/llvm/bin/amdgcn-amd-amdhsa.cfg "
                        "/usr/llvm/bin/amdgcn-amd-amdhsa-clang.cfg",
        .device_queries = amd_queries,
        .harmless_files = harmless::amd_files,
        // The driver takes its own settings from the whole environment at once, where the audit cannot see which.
        .variables = "AMD_* GPU_* ROC_* OCL_CODE_* OCL_SET_* DEBUG_CLR_* HSA_* LLVM_PATH ROCM_PATH HIP_PATH "
                     "HIP_DEVICE_LIB_PATH CLANG_NO_DEFAULT_CONFIG LLD_VERSION",
        .harmless_variables = harmless::amd_variables,
        .option_variables =
            "AMD_OCL_BUILD_OPTIONS_APPEND AMD_OCL_BUILD_OPTIONS AMD_OCL_LINK_OPTIONS* AMD_COMGR_DRIVER_OPTIONS_APPEND "
            "CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH",
        .dump_variables = "AMD_COMGR_SAVE_TEMPS GPU_DUMP_* OCL_STUB_PROGRAMS LLD_REPRODUCE CL_AGENT",
        .own_cache_off = "AMD_COMGR_CACHE=0",
        .own_folders = "$TMPDIR/comgr/input /tmp/comgr/input",
        .inner_folders = "{own}",
        .objects_list_no_kernels = true,
        .drops_other_devices = true,
        .one_state = true,
        .queues_builds = true,
        .remembers_failure = true,
        .compiles_only_if_held_once = true,
        .debug_option_trouble = "takes it only from AMD_OCL_BUILD_OPTIONS_APPEND",
    },
    // On Intel's newest GPUs, the OpenCL functions are those of the Level Zero driver's library.
    cautious({
        .name = "Intel GPU on Level Zero",
        .library = "libze_intel_gpu.so*",
        .untried = true,
        .loaded_later = igc_libraries,
        .linked = "libLLVM* libclang* libopencl-clang*",
        .config_files = intel_gpu_config_files,
        .device_queries = intel_queries,
        .harmless_files = harmless::intel_gpu_files,
        .variables = intel_gpu_variables,
        .harmless_variables = harmless::intel_gpu_variables,
        .option_variables = intel_gpu_option_variables,
        .dump_variables = intel_gpu_dump_variables,
        .mixed_case_switch = "NEOReadDebugKeys",
        .own_cache_off = "NEO_CACHE_PERSISTENT=0",
        .system_folders = with_relative_include,
    }),
    // Its library has the loader's name, so that it can stand in for one. Its binary is SPIR-V for Vulkan.
    cautious({
        .name = "clvk",
        .library = "libOpenCL.so* libclvk*",
        .untried = true,
        .linked = "libLLVM* libclang*",
        .files_beside = "clspv llvm-spirv",
        .config_files = "$CLVK_CONFIG_FILE clvk.conf /etc/clvk.conf",
        .variables = "CLVK_*",
        .option_variables = "CLVK_CLSPV_OPTIONS",
        .dump_variables = "CLVK_KEEP_TEMPORARIES CLVK_CLSPV_PATH CLVK_LLVMSPIRV_BIN",
    }),
    cautious({
        .name = "Mali",
        .library = "libmali* libMali* libGLES_mali*",
        .untried = true,
        .config_files = "mali_platform.config $MALI_PLATFORM_CONFIG",
        .variables = "MALI_*",
    }),
    cautious({
        .name = "Adreno",
        .library = "libOpenCL_adreno.so*",
        .untried = true,
        .loaded_later = "libCB.so libCB.so.1 libllvm-qcom.so libllvm-qcom.so.1 libadreno_compiler_cl.so",
        .variables = "ADRENO_*",
    }),
    cautious({
        .name = "PowerVR",
        .library = "libPVROCL.so*",
        .untried = true,
        .loaded_later = "libufwriter.so libusc.so",
        .config_files = "powervr.ini /etc/powervr.ini",
        .variables = "PVR*",
    }),
};

constexpr DriverRow unknown = cautious({.name = "unknown", .library = "*", .linked = "libLLVM* libclang*"});

}  // namespace

bool is_listed(std::span<const Harmless> lists, std::string_view name) {
  return std::ranges::any_of(lists, [&](const Harmless& list) { return matches_any(list.names, name); });
}

const DriverRow* find_driver_row(std::string_view library_name, unsigned major_version) {
  const auto* row = std::ranges::find_if(rows, [&](const DriverRow& r) {
    return matches_any(r.library, library_name) && (r.below_version == 0 || major_version < r.below_version);
  });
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
