// Intel's runtime for CPUs, and its emulator of FPGAs.

#include "runtime/drivers/harmless.h"

namespace clkiln {
namespace {

constexpr std::initializer_list<Names> intel_cpu_harmless_variables{
    // They turn on messages and traces.
    {"CL_CONFIG_LOG_FILE", "CL_DISABLE_STACK_TRACE", "CL_ITT_CONFIG_ENABLE_API_TRACING",
     "CL_ITT_CONFIG_ENABLE_CONTEXT_TRACING", "INTEL_ITTNOTIFY_GROUPS", "INTEL_LIBITTNOTIFY64", "KMP_FOR_TCHECK",
     "KMP_FOR_TPROFILE", "TBB_VERSION"},
    // They choose threads, and the size of memory pages.
    {"CL_CONFIG_CPU_TBB_NUM_WORKERS", "DPCPP_CPU_CU_AFFINITY", "DPCPP_CPU_NUM_CUS", "DPCPP_CPU_PLACES",
     "SYCL_CPU_CU_AFFINITY", "SYCL_CPU_NUM_CUS", "SYCL_CPU_PLACES", "DPCPP_CPU_SCHEDULE", "SYCL_CPU_SCHEDULE",
     "TBB_MALLOC_SET_HUGE_SIZE_THRESHOLD", "TBB_MALLOC_USE_HUGE_PAGES"},
    topology_variables,
};

constexpr std::initializer_list<Spelling> intel_processors{{{"sse4.2", "wsm"}, "corei7"},
                                                           {{"avx", "snb", "ivyb"}, "corei7-avx"},
                                                           {{"avx2", "bdw", "cfl", "adl", "skylake"}, "core-avx2"},
                                                           {{"avx512", "skx"}, "skx"},
                                                           {{"clk"}, "cascadelake"},
                                                           {{"icl"}, "icelake-client"},
                                                           {{"icx"}, "icelake-server"},
                                                           {{"spr"}, "sapphirerapids"},
                                                           {{"gnr"}, "graniterapids"}};

}  // namespace

extern constexpr DriverRow intel_cpu_row{
    .name = "Intel CPU",
    .library = {"libintelocl.so*", "libintelocl_emu.so*"},
    .compiler =
        {
            .files_beside = {"cl.cfg", "cl.fpga_emu.cfg", "libcommon_clang.so{version}", "clbltfnshared.rtl",
                             "cllibrary.rtl"},
            .config_files = {"cl.cfg"},
        },
    .environment =
        {
            .variables = {"CL_CONFIG_*", "VOLCANO_*", "DISABLE_INFER_AS", "ICX_S2O", "NO_OVERRIDE_CLANG_VERSION",
                          "CL_CONFIG_CPU_TARGET_ARCH", "CL_CONFIG_USE_VECTORIZER", "CL_CONFIG_CPU_VECTORIZER_MODE"},
            .harmless_variables = intel_cpu_harmless_variables,
            .option_variables = {"OPENCL_PROGRAM_COMPILE_OPTIONS", "VOLCANO_CLANG_OPTIONS"},
            .dump_variables = {"CL_CONFIG_DUMP_*", "OCLBACKEND_PLUGINS"},
        },
    .headers = {.system_folders = with_relative_include},
    .hazards =
        {
            .loaded_objects_lose_argument_info = true,
            .forgets_released_programs = true,
        },
    .rebuilds =
        {
            .start_of_compile_log = "Compilation started",
            .end_of_build_log = "Device build done\n",
            .skips_equal_rebuild = true,
            .compile_keeps_executable = true,
            .build_keeps_link = true,
            .remembers_failure = true,
            .answers_outlast_failure = true,
        },
    .offline =
        {
            .processor_variable = "CL_CONFIG_CPU_TARGET_ARCH",
            .processors = intel_processors,
            .platform_word = {{"fpga_fast_emu"}, "Intel(R) FPGA Emulation Platform for OpenCL(TM)"},
        },
};

}  // namespace clkiln
