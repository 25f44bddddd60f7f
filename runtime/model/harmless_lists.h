// What drivers read that stays out of the key, and why. The audit lets these pass and nothing else.
// Variables are listed by their whole names. Files are shell patterns for paths without links, in which `~` is the home
// folder and `{prefix}` is two folders above the driver's library.
#pragma once

#include <array>

#include "runtime/model/driver_table.h"

namespace clkiln::harmless {

inline constexpr std::array variables_of_all{
    Harmless{"OCL_ICD_ASSUME_ICD_EXTENSION OCL_ICD_DEBUG OCL_ICD_DEFAULT_PLATFORM OCL_ICD_FILENAMES "
             "OCL_ICD_PLATFORM_SORT OCL_ICD_VENDORS OPENCL_LAYERS OPENCL_LAYER_PATH OPENCL_VENDOR_PATH",
             "The loader chooses drivers and layers by them, and the key holds the driver that it chose."},
    Harmless{"HOME TMPDIR TMP TEMP TEMPDIR XDG_CACHE_HOME", "They say where caches and temporary files go."},
    Harmless{"PWD", "It is another name for the working folder."},
    Harmless{"TERM", "It decides on colours, which a log does not have."},
    Harmless{"GLIBCXX_TUNABLES", "It sizes a memory pool of the C++ runtime."},
    Harmless{"bar LLVM_IGNORED_ENV_VAR", "LLVM reads them only to keep the linker from dropping code."},
    Harmless{"LLVM_OVERRIDE_PRODUCER AS_SECURE_LOG_FILE", "They name a symbol table's maker, and an assembler's log."},
};
inline constexpr std::array files_of_all{
    Harmless{"/proc/*/fd /proc/*/maps /dev/urandom /dev/null",
             "LLVM finds paths and makes up temporary names with them."},
};

inline constexpr Harmless topology{
    "HWLOC_ALLOW HWLOC_COMPONENTS HWLOC_COMPONENTS_VERBOSE HWLOC_CPUID_PATH HWLOC_CPUKINDS_HOMOGENEOUS "
    "HWLOC_CPUKINDS_MAXFREQ HWLOC_DEBUG_ALLOW_OVERLAPPING_NODE_CPUSETS HWLOC_DEBUG_CHECK HWLOC_DEBUG_SORT_CHILDREN "
    "HWLOC_DONT_ADD_VERSION_INFO HWLOC_DONT_MERGE_CLUSTER_GROUPS HWLOC_DUMPED_HWDATA_DIR HWLOC_DUMP_NOFILE_INFO "
    "HWLOC_FSROOT HWLOC_GROUPING HWLOC_MEMTIERS HWLOC_MEMTIERS_BANDWIDTH_THRESHOLD HWLOC_MEMTIERS_GUESS "
    "HWLOC_MEMTIERS_LATENCY_THRESHOLD HWLOC_MEMTIERS_REFRESH HWLOC_NO_HARDWIRED_TOPOLOGY HWLOC_PCI_LOCALITY "
    "HWLOC_PLUGINS_BLACKLIST HWLOC_PLUGINS_PATH HWLOC_PLUGINS_VERBOSE HWLOC_SYNTHETIC HWLOC_THISSYSTEM "
    "HWLOC_USE_NUMA_DISTANCES HWLOC_X86_TOPOEXT_NUMANODES HWLOC_XMLFILE HWLOC_XML_USERDATA_NOT_DECODED",
    "They describe the machine's cores and memory, which decide how kernels are scheduled."};
inline constexpr Harmless toolchain_search{
    "/usr /usr/lib* /usr/bin /lib* /opt /opt/rh* /opt/rocm* /usr/local/cuda* /etc/*-release /etc/debian_version "
    "/etc/env.d/gcc /usr/*-linux-gnu* */ld */*-ld */ptxas */libgcc_s.so.1 {prefix}/bin* {prefix}/lib*",
    "Clang looks for a linker and the system's libraries, with which it wraps code that is already made."};

inline constexpr std::array pocl_variables{
    Harmless{"POCL_CACHE_DIR POCL_KERNEL_CACHE", "They place its own cache, and turn it off."},
    Harmless{"POCL_DEBUG POCL_TRACING POCL_TRACING_FILTER POCL_TRACING_OPT", "They turn on messages and traces."},
    Harmless{"POCL_DEVICES POCL_AFFINITY POCL_MAX_PTHREAD_COUNT POCL_PTHREAD_MIN_THREADS POCL_CPU_MAX_CU_COUNT "
             "POCL_CPU_MIN_CU_COUNT POCL_MAX_COMPUTE_UNITS POCL_MEMORY_LIMIT",
             "They choose devices, threads and the size of memory."},
    Harmless{"PATH COMPILER_PATH LIBRARY_PATH LD_RUN_PATH LDEMULATION GNUTARGET COLLECT_NO_DEMANGLE LIBCTF_DEBUG "
             "ROCM_PATH CLANG_NO_DEFAULT_CONFIG CONDA_BUILD_SYSROOT",
             "They set up the linker, which wraps code that is already made."},
    topology,
};
inline constexpr std::array pocl_files{
    Harmless{"*/share/pocl */share/pocl/*", "A hash of these headers and functions is compiled into libpocl."},
    Harmless{"*/tempdir_*", "It holds the embedded headers."},
    toolchain_search,
};

inline constexpr std::array rusticl_variables{
    Harmless{"RUSTICL_ENABLE LP_NUM_THREADS", "They choose devices and threads."},
    Harmless{"MESA_SHADER_CACHE_DIR MESA_SHADER_CACHE_DISABLE MESA_SHADER_CACHE_MAX_SIZE MESA_SHADER_CACHE_SHOW_STATS "
             "MESA_GLSL_CACHE_DIR MESA_GLSL_CACHE_DISABLE MESA_GLSL_CACHE_MAX_SIZE",
             "They place its own cache, and turn it off."},
};
inline constexpr std::array rusticl_files{
    Harmless{"/usr/lib/llvm-* /usr/lib*/clang/* {prefix}/lib/clang/*",
             "These headers come with the Clang library, whose build is in the key."},
    Harmless{"*/input.cl", "It is the name under which the source is laid over the working folder."},
    Harmless{"~/.drirc", "It sets up the back end, which runs again when a binary is loaded."},
};

inline constexpr std::array intel_gpu_variables{
    Harmless{"NEO_CACHE_DIR NEO_CACHE_MAX_SIZE NEO_CACHE_PERSISTENT NEO_CACHE_STATS cl_cache_dir",
             "They place its own cache, and turn it off."},
    Harmless{"ZE_AFFINITY_MASK ZE_ENABLE_PCI_ID_DEVICE_ORDER ZEX_NUMBER_OF_CCS CreateMultipleRootDevices",
             "They choose devices and engines."},
    Harmless{"AUBDumpCaptureFileName", "It names the trace of a driver that stands in for a GPU."},
};
inline constexpr std::array intel_gpu_files{
    Harmless{"*/cl_cache */cl_cache/*.cl_cache", "This is its own cache."},
};

inline constexpr std::array intel_cpu_variables{
    Harmless{"CL_CONFIG_LOG_FILE CL_DISABLE_STACK_TRACE CL_ITT_CONFIG_ENABLE_API_TRACING "
             "CL_ITT_CONFIG_ENABLE_CONTEXT_TRACING INTEL_ITTNOTIFY_GROUPS INTEL_LIBITTNOTIFY64 KMP_FOR_TCHECK "
             "KMP_FOR_TPROFILE TBB_VERSION",
             "They turn on messages and traces."},
    Harmless{"CL_CONFIG_CPU_TBB_NUM_WORKERS DPCPP_CPU_CU_AFFINITY DPCPP_CPU_NUM_CUS DPCPP_CPU_PLACES "
             "SYCL_CPU_CU_AFFINITY SYCL_CPU_NUM_CUS SYCL_CPU_PLACES TBB_MALLOC_SET_HUGE_SIZE_THRESHOLD "
             "TBB_MALLOC_USE_HUGE_PAGES",
             "They choose threads, and the size of memory pages."},
    topology,
};
inline constexpr std::array intel_cpu_files{
    Harmless{"*/modules.idx", "It is an index that speeds up the search in modules, and holds no code."},
};

inline constexpr std::array nvidia_variables{
    Harmless{"CUDA_CACHE_DISABLE CUDA_CACHE_MAXSIZE CUDA_CACHE_PATH", "They place its own cache, and turn it off."},
    Harmless{"CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER CUDA_MPS_PIPE_DIRECTORY", "They choose devices."},
    Harmless{"CUDA_MODULE_LOADING CUDA_LAUNCH_BLOCKING CUDA_DEVICE_MAX_CONNECTIONS",
             "They say when code is loaded, and how launches are queued."},
    Harmless{"CUDA_HOME CUDA_PATH CUDA_ROOT CUDA_VERSION", "They describe the toolkit, which the driver does not use."},
    Harmless{"NV_PROFILE_FILE_LIMIT NV_PROFILE_SIZE_LIMIT NV_PROFILE_TIMEOUT __RM_ENABLE_VERBOSE_OUTPUT "
             "__RM_NO_VERSION_CHECK",
             "They limit the reading of application profiles, and set up the talk with the kernel module."},
};
inline constexpr std::array nvidia_files{
    Harmless{"~/.nv ~/.nv/ComputeCache*", "This is its own cache."},
    Harmless{"~/.nv/nvidia-application-profile*", "A profile sets clocks and memory for an application."},
    Harmless{"*/<kernel>", "It is the name under which the source is laid over the working folder."},
    Harmless{"*?-cl-nv-arch?*", "An open apostrophe makes the driver's own options part of a name that no file has."},
};

inline constexpr std::array amd_variables{
    Harmless{"AMD_COMGR_CACHE AMD_COMGR_CACHE_DIR AMD_COMGR_CACHE_POLICY",
             "They place its own cache, and turn it off."},
    Harmless{"AMD_LOG_LEVEL AMD_LOG_LEVEL_FILE AMD_LOG_LEVEL_SIZE AMD_LOG_MASK", "They turn on messages."},
    Harmless{"ROCR_VISIBLE_DEVICES GPU_DEVICE_ORDINAL HIP_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES",
             "They choose devices."},
    Harmless{"HSAKMT_DEBUG_LEVEL OPENCL_USE_NC_MEMORY_POLICY",
             "They turn on messages, and choose how memory is mapped."},
    Harmless{"PATH COMPILER_PATH", "Clang looks for a linker in them, but the one inside comgr is used."},
    Harmless{"OBJC_INCLUDE_PATH OBJCPLUS_INCLUDE_PATH", "They apply to other languages."},
    Harmless{"SOURCE_DATE_EPOCH", "It sets the clock's macros, and a source that uses those is not cached."},
};
inline constexpr std::array amd_files{
    Harmless{"*/comgr-* */OCL[0-9]*T[0-9]*", "These are its temporary folders and files."},
    Harmless{"*/llvm */llvm/lib/* */llvm/include*", "These headers come with comgr, whose build is in the key."},
    Harmless{"*ld.lld */amdgcn/bitcode */.hipVersion */share/hip/version",
             "Clang looks for a linker and device libraries, but those inside comgr are used."},
    toolchain_search,
};

}  // namespace clkiln::harmless
