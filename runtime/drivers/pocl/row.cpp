// The Portable Computing Language, for CPUs, and for GPUs through CUDA and Level Zero.
#include <array>

#include "runtime/drivers/harmless.h"
#include "runtime/drivers/intel_gpu/row.h"
#include "runtime/drivers/pocl/binary.h"
#include "runtime/drivers/pocl/launch_code.h"
#include "runtime/drivers/pocl/lean_binary.h"

namespace clkiln {
namespace {

constexpr std::array pocl_harmless_variables{
    Harmless{"POCL_CACHE_DIR POCL_KERNEL_CACHE", "They place its own cache, and turn it off."},
    Harmless{"POCL_DEBUG POCL_TRACING POCL_TRACING_FILTER POCL_TRACING_OPT", "They turn on messages and traces."},
    Harmless{"POCL_DEVICES POCL_AFFINITY POCL_MAX_PTHREAD_COUNT POCL_PTHREAD_MIN_THREADS POCL_CPU_MAX_CU_COUNT "
             "POCL_CPU_MIN_CU_COUNT POCL_MAX_COMPUTE_UNITS POCL_MEMORY_LIMIT",
             "They choose devices, threads and the size of memory."},
    Harmless{"PATH COMPILER_PATH LIBRARY_PATH LD_RUN_PATH LDEMULATION GNUTARGET COLLECT_NO_DEMANGLE LIBCTF_DEBUG "
             "ROCM_PATH CLANG_NO_DEFAULT_CONFIG CONDA_BUILD_SYSROOT",
             "They set up the linker, which wraps code that is already made."},
    harmless::topology,
};
constexpr std::array pocl_harmless_files{
    Harmless{"*/share/pocl */share/pocl/*", "A hash of these headers and functions is compiled into libpocl."},
    Harmless{"*/tempdir_*", "It holds the embedded headers."},
    harmless::toolchain_search,
};
constexpr std::array pocl_harmless_programs{
    Harmless{"*/ld */ld.* */*-ld */*-ld.*", "The linker wraps code that is already made."},
};

constexpr std::array pocl_reported_options{Spelling{"-cl-denorms-are-zero", "-fdenormal-fp-math=positive-zero"},
                                           Spelling{"-create-library -enable-link-options", ""}};

}  // namespace

extern constexpr DriverRow pocl_row{
    .name = "PoCL",
    .library = "libpocl.so*",
    // The hash of the built-in function library is compiled into libpocl, so its build id covers that too.
    .linked = "libLLVM* libclang*",
    .il_programs = "llvm-spirv spirv-link",
    .il_program_variables = "POCL_PATH_LLVM_SPIRV POCL_PATH_SPIRV_LINK",
    .gpu_libraries =
        "libcuda.so.1 libnvidia-ptxjitcompiler.so.1 libze_loader.so.1 libze_intel_gpu.so.1 "
        "libze_intel_vpu.so.1 libze_intel_npu.so.1 libigc.so.1 libigc.so.2",
    .gpu_files =
        "{folder}/pocl/libpocl-devices-cuda.so {folder}/pocl/libpocl-devices-level0.so "
        "$POCL_CUDA_TOOLKIT_PATH/nvvm/libdevice/libdevice.10.bc $CUDA_HOME/nvvm/libdevice/libdevice.10.bc "
        "{prefix}/nvvm/libdevice/libdevice.10.bc /usr/local/cuda/nvvm/libdevice/libdevice.10.bc "
        "/usr/local/lib/cuda/nvvm/libdevice/libdevice.10.bc /usr/lib/cuda/nvvm/libdevice/libdevice.10.bc "
        "/usr/lib/nvidia-cuda-toolkit/libdevice/libdevice.10.bc",
    .gpu_variables =
        "CUDA_HOME CUDA_FORCE_PTX_JIT IGC_* NEO_* NEOReadDebugKeys ZET_* ONEAPI_PVC_* OverrideDefaultFP64Settings",
    .gpu_driver = &intel_gpu_row,
    .harmless_files = pocl_harmless_files,
    .harmless_programs = pocl_harmless_programs,
    .variables =
        "POCL_* POCL_WORK_GROUP_METHOD POCL_WORK_GROUP_SPECIALIZATION POCL_MAX_WORK_GROUP_SIZE POCL_LLVM_CPU_NAME "
        "POCL_KERNELLIB_NAME POCL_CPU_LOCAL_MEM_SIZE POCL_SIGFPE_HANDLER POCL_PATH_LLVM_SPIRV POCL_PATH_SPIRV_LINK",
    .harmless_variables = pocl_harmless_variables,
    .option_variables = "POCL_EXTRA_BUILD_FLAGS",
    .reread_variables = "POCL_EXTRA_BUILD_FLAGS",
    .dump_variables =
        "POCL_LEAVE_KERNEL_COMPILER_TEMP_FILES POCL_VECTORIZER_REMARKS POCL_DEBUG_LLVM_* POCL_BITCODE_FINALIZER",
    .own_cache_off = "POCL_KERNEL_CACHE=0",
    .folder_variables = "POCL_CACHE_DIR",
    .reported_options = pocl_reported_options,
    .system_folders = "include",
    .own_folders = "$POCL_CACHE_DIR $XDG_CACHE_HOME/pocl/kcache $HOME/.cache/pocl/kcache /tmp/pocl/kcache",
    .inner_folders = "{own}/x {prefix}/share/pocl/include /usr/share/pocl/include",
    .builtin_prefix = "_cl_",
    // The first binary query compiles every kernel, at up to ten times the cost of the build. A binary holds the
    // code that launches specialised only if it is first asked for after them.
    .costly_binary = true,
    .compiles_in_turn = true,
    .objects_give_empty_list = true,
    .one_state = true,
    .queues_builds = true,
    .options_logged_once = "-cl-uniform-work-group-size -cl-no-subgroup-ifp",
    .hooks = {.recognises = is_pocl_binary,
              .parts = pocl_binary_parts,
              .code = pocl_binary_code,
              .remark = unknown_pocl_version,
              .lean_binary = pocl::lean_binary,
              .is_lean = pocl::is_lean,
              .full_binary = pocl::full_binary,
              .launch_shapes = pocl::launch_shapes,
              .has_launch_code = has_launch_code,
              .add_launch_code = add_launch_code,
              .with_log = pocl_binary_with_log},
};

extern constexpr DriverRow early_pocl_row = [] {
  DriverRow row = pocl_row;
  row.below_version = 6;
  row.keeps_first_values = true;
  return row;
}();

}  // namespace clkiln
