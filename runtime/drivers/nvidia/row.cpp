// NVIDIA's driver. Its binary is PTX, which it compiles each time that it is loaded.
#include <array>

#include "runtime/drivers/driver_row.h"
#include "runtime/drivers/nvidia/compiler.h"
#include "runtime/support/elf_file.h"

namespace clkiln {
namespace {

// Compute capability, major and minor, and registers for each block.
constexpr std::array nvidia_queries{0x4000U, 0x4001U, 0x4002U};

constexpr std::initializer_list<Names> nvidia_harmless_variables{
    // They place its own cache, and turn it off.
    {"CUDA_CACHE_DISABLE", "CUDA_CACHE_MAXSIZE", "CUDA_CACHE_PATH"},
    // They choose devices.
    {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_MPS_PIPE_DIRECTORY"},
    // They say when code is loaded, and how launches are queued.
    {"CUDA_MODULE_LOADING", "CUDA_LAUNCH_BLOCKING", "CUDA_DEVICE_MAX_CONNECTIONS"},
    // They describe the toolkit, which the driver does not use.
    {"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDA_VERSION"},
    // They limit the reading of application profiles, and set up the talk with the kernel module.
    {"NV_PROFILE_FILE_LIMIT", "NV_PROFILE_SIZE_LIMIT", "NV_PROFILE_TIMEOUT", "__RM_ENABLE_VERBOSE_OUTPUT",
     "__RM_NO_VERSION_CHECK"},
};

class NvidiaBinaries : public BinaryFormat {
 public:
  bool recognises(std::string_view bytes) const override { return nvidia::is_ptx(bytes); }
  void check_file(std::string_view name, std::string_view bytes) const override {
    if (name == machine_code_piece && is_elf(bytes)) read_elf(bytes);
  }
};
constexpr NvidiaBinaries nvidia_binaries;

}  // namespace

extern constexpr DriverRow nvidia_row{
    .name = "NVIDIA",
    .library = {"libnvidia-opencl.so*"},
    .back_end = &nvidia::compiler,
    .compiler =
        {
            .loaded_later = {"libnvidia-nvvm.so.4", "libnvidia-ptxjitcompiler.so.1", "libnvidia-compiler.so{version}"},
            .config_files = {"cl_kernel.h.pch"},
            .device_queries = nvidia_queries,
        },
    .environment =
        {
            .variables = {"CUDA_*", "CUDBG_*", "__CUDA_*", "NVCL_*", "NVVM*", "LIBNVVM_*", "NV_OPENCL_*",
                          "CAN_FINALIZE_DEBUG", "DISABLE_MERCURY_IMAGE_DCI", "FORCE_ENABLE_COOPERATIVE_LAUNCH_PATCH",
                          "CUDA_FORCE_PTX_JIT", "CUDA_DISABLE_PTX_JIT"},
            .harmless_variables = nvidia_harmless_variables,
            .dump_variables = {"DUMP_KNOBS_TO_FILE"},
            .own_cache_off = "CUDA_CACHE_DISABLE=1",
            .folder_variables = {"CUDA_CACHE_PATH"},
        },
    .headers =
        {
            .system_folders = with_relative_include,
            .first_headers = {"cl_kernel.h"},
            .stale_own_cache = true,
        },
    .options =
        {
            .apostrophes_quote = true,
            .warning_options_last = true,
        },
    .costs = {.costly_context = true},
    .hazards =
        {
            .no_names_may_crash = true,
            .objects_give_empty_list = true,
        },
    .rebuilds =
        {
            .compile_keeps_executable = true,
            .failed_compile_stops_launches = true,
            .compiles_despite_kernels = true,
        },
    .offline = {.source_name_in_logs = "<kernel>", .noise_in_logs = " is a kernel, so overriding noinline attribute"},
    .binaries = &nvidia_binaries,
};

}  // namespace clkiln
