// Variables that several drivers read, and that stay out of the key.
#pragma once

#include "runtime/drivers/driver_row.h"

namespace clkiln {

/// They describe the machine's cores and memory, which decide how kernels are scheduled.
inline constexpr Names topology_variables{"HWLOC_ALLOW",
                                          "HWLOC_COMPONENTS",
                                          "HWLOC_COMPONENTS_VERBOSE",
                                          "HWLOC_CPUID_PATH",
                                          "HWLOC_CPUKINDS_HOMOGENEOUS",
                                          "HWLOC_CPUKINDS_MAXFREQ",
                                          "HWLOC_DEBUG_ALLOW_OVERLAPPING_NODE_CPUSETS",
                                          "HWLOC_DEBUG_CHECK",
                                          "HWLOC_DEBUG_SORT_CHILDREN",
                                          "HWLOC_DONT_ADD_VERSION_INFO",
                                          "HWLOC_DONT_MERGE_CLUSTER_GROUPS",
                                          "HWLOC_DUMPED_HWDATA_DIR",
                                          "HWLOC_DUMP_NOFILE_INFO",
                                          "HWLOC_FSROOT",
                                          "HWLOC_GROUPING",
                                          "HWLOC_MEMTIERS",
                                          "HWLOC_MEMTIERS_BANDWIDTH_THRESHOLD",
                                          "HWLOC_MEMTIERS_GUESS",
                                          "HWLOC_MEMTIERS_LATENCY_THRESHOLD",
                                          "HWLOC_MEMTIERS_REFRESH",
                                          "HWLOC_NO_HARDWIRED_TOPOLOGY",
                                          "HWLOC_PCI_LOCALITY",
                                          "HWLOC_PLUGINS_BLACKLIST",
                                          "HWLOC_PLUGINS_PATH",
                                          "HWLOC_PLUGINS_VERBOSE",
                                          "HWLOC_SYNTHETIC",
                                          "HWLOC_THISSYSTEM",
                                          "HWLOC_USE_NUMA_DISTANCES",
                                          "HWLOC_X86_TOPOEXT_NUMANODES",
                                          "HWLOC_XMLFILE",
                                          "HWLOC_XML_USERDATA_NOT_DECODED"};

}  // namespace clkiln
