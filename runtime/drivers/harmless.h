// What several drivers read that stays out of the key, and why. Each row adds its own, and the audit lets nothing else
// pass. Variables are listed by their whole names. Files are shell patterns for paths without links, in which `~` is
// the home folder, `{prefix}` is two folders above the driver's library, and `{cuda}` two above a ptxas in PATH.
#pragma once

#include <array>

#include "runtime/drivers/driver_row.h"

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
    "/etc/env.d/gcc /usr/*-linux-gnu* */ld */*-ld */ptxas */libgcc_s.so.1 {prefix}/bin* {prefix}/lib* "
    "{cuda} {cuda}/bin {cuda}/include {cuda}/include/cuda.h {cuda}/lib {cuda}/lib64 {cuda}/nvvm* {cuda}/version.txt",
    "Clang looks for every toolchain that it knows. Only a linker and the system's libraries are used, to wrap code "
    "that is already made."};

}  // namespace clkiln::harmless
