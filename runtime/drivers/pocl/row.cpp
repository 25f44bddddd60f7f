// The Portable Computing Language, for CPUs, and for GPUs through CUDA and Level Zero.

#include "runtime/drivers/intel_gpu/row.h"
#include "runtime/drivers/harmless.h"
#include "runtime/drivers/pocl/binary.h"
#include "runtime/drivers/pocl/launch_code.h"
#include "runtime/drivers/pocl/lean_binary.h"
#include "runtime/support/elf_file.h"

namespace clkiln {
namespace {

constexpr std::initializer_list<Names> pocl_harmless_variables{
    // They place its own cache, and turn it off.
    {"POCL_CACHE_DIR", "POCL_KERNEL_CACHE"},
    // They turn on messages and traces.
    {"POCL_DEBUG", "POCL_TRACING", "POCL_TRACING_FILTER", "POCL_TRACING_OPT"},
    // They choose devices, threads and the size of memory.
    {"POCL_DEVICES", "POCL_AFFINITY", "POCL_MAX_PTHREAD_COUNT", "POCL_PTHREAD_MIN_THREADS", "POCL_CPU_MAX_CU_COUNT",
     "POCL_CPU_MIN_CU_COUNT", "POCL_MAX_COMPUTE_UNITS", "POCL_MEMORY_LIMIT"},
    // They set up the linker, which wraps code that is already made.
    {"PATH", "COMPILER_PATH", "LIBRARY_PATH", "LD_RUN_PATH", "LDEMULATION", "GNUTARGET", "COLLECT_NO_DEMANGLE",
     "LIBCTF_DEBUG", "ROCM_PATH", "CLANG_NO_DEFAULT_CONFIG", "CONDA_BUILD_SYSROOT"},
    topology_variables,
};

constexpr std::initializer_list<Spelling> pocl_reported_options{
    {{"-cl-denorms-are-zero"}, "-fdenormal-fp-math=positive-zero"}, {{"-create-library", "-enable-link-options"}, ""}};

class PoclBinaries : public BinaryFormat {
 public:
  bool recognises(std::string_view bytes) const override { return is_pocl_binary(bytes); }
  bool is_lean(std::string_view bytes) const override { return pocl::is_lean(bytes); }
  void check(std::string_view bytes) const override { check_pocl_binary(bytes); }
  void check_file(std::string_view name, std::string_view bytes) const override {
    if (is_name_of_code(name)) check_host_code(bytes);
  }
  std::string with_pieces(std::string_view binary, const DriverFiles& pieces) const override {
    return pieces.empty() ? std::string(binary) : with_code(binary, pieces);
  }
  std::string launch_of_piece(std::string_view name) const override { return pocl::launch_of_piece(name); }
  std::string with_log(std::string_view binary, const std::string& log) const override {
    return pocl_binary_with_log(binary, log);
  }
  std::string remark(std::string_view bytes) const override { return unknown_pocl_version(bytes); }
};
constexpr PoclBinaries pocl_binaries;

}  // namespace

extern constexpr DriverRow pocl_row{
    .name = "PoCL",
    .library = {"libpocl.so*"},
    .compiler =
        {
            // The hash of the built-in function library is compiled into libpocl, so its build id covers that too.
            .linked = {"libLLVM*", "libclang*"},
            .il_programs = {"llvm-spirv", "spirv-link"},
            .il_program_variables = {"POCL_PATH_LLVM_SPIRV", "POCL_PATH_SPIRV_LINK"},
            .gpu_libraries = {"libcuda.so.1", "libnvidia-ptxjitcompiler.so.1", "libze_loader.so.1",
                              "libze_intel_gpu.so.1", "libze_intel_vpu.so.1", "libze_intel_npu.so.1", "libigc.so.1",
                              "libigc.so.2"},
            .gpu_files = {"{folder}/pocl/libpocl-devices-cuda.so", "{folder}/pocl/libpocl-devices-level0.so",
                          "$POCL_CUDA_TOOLKIT_PATH/nvvm/libdevice/libdevice.10.bc",
                          "$CUDA_HOME/nvvm/libdevice/libdevice.10.bc", "{prefix}/nvvm/libdevice/libdevice.10.bc",
                          "/usr/local/cuda/nvvm/libdevice/libdevice.10.bc",
                          "/usr/local/lib/cuda/nvvm/libdevice/libdevice.10.bc",
                          "/usr/lib/cuda/nvvm/libdevice/libdevice.10.bc",
                          "/usr/lib/nvidia-cuda-toolkit/libdevice/libdevice.10.bc"},
            .gpu_driver = &intel_gpu_row,
        },
    .environment =
        {
            .variables = {"POCL_*", "POCL_WORK_GROUP_METHOD", "POCL_WORK_GROUP_SPECIALIZATION",
                          "POCL_MAX_WORK_GROUP_SIZE", "POCL_LLVM_CPU_NAME", "POCL_KERNELLIB_NAME",
                          "POCL_CPU_LOCAL_MEM_SIZE", "POCL_SIGFPE_HANDLER", "POCL_PATH_LLVM_SPIRV",
                          "POCL_PATH_SPIRV_LINK", "POCL_BINARY_SPECIALIZE_WG"},
            .harmless_variables = pocl_harmless_variables,
            .option_variables = {"POCL_EXTRA_BUILD_FLAGS"},
            .reread_variables = {"POCL_EXTRA_BUILD_FLAGS"},
            .dump_variables = {"POCL_LEAVE_KERNEL_COMPILER_TEMP_FILES", "POCL_VECTORIZER_REMARKS", "POCL_DEBUG_LLVM_*",
                               "POCL_BITCODE_FINALIZER"},
            .gpu_variables = {"CUDA_HOME", "CUDA_FORCE_PTX_JIT", "IGC_*", "NEO_*", "NEOReadDebugKeys", "ZET_*",
                              "ONEAPI_PVC_*", "OverrideDefaultFP64Settings"},
            .own_cache_off = "POCL_KERNEL_CACHE=0",
            .folder_variables = {"POCL_CACHE_DIR"},
        },
    .headers =
        {
            .system_folders = {"include"},
            .own_folders = {"$POCL_CACHE_DIR", "$XDG_CACHE_HOME/pocl/kcache", "$HOME/.cache/pocl/kcache",
                            "/tmp/pocl/kcache"},
            .inner_folders = {"{own}/x", "{prefix}/share/pocl/include", "/usr/share/pocl/include"},
            .builtin_prefix = "_cl_",
            .own_cache_ignores_positions = true,
        },
    .options = {.reported_options = pocl_reported_options},
    .costs =
        {
            // The first binary query compiles every kernel, at up to ten times the cost of the build. A binary holds
            // the code that launches specialised only if it is first asked for after them.
            .costly_binary = true,
            .unpacks_binaries = true,
            .compiles_in_turn = true,
        },
    .hazards = {.objects_give_empty_list = true},
    .rebuilds =
        {
            .one_state = true,
            .queues_builds = true,
        },
    .binaries = &pocl_binaries,
};

extern constexpr DriverRow early_pocl_row = [] {
  DriverRow row = pocl_row;
  row.below_version = {6, 0};
  row.environment.keeps_first_values = true;
  return row;
}();

}  // namespace clkiln
