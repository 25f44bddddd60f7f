#include "tools/lib/checks/driver_notes.h"

#include <algorithm>

#include "runtime/support/os/system.h"

namespace clkiln {
namespace {

/// Clang looks for every toolchain that it knows. Only a linker and the system's libraries are used, to wrap code that
/// is already made.
constexpr Names toolchain_search{"/usr",           "/usr/lib*",
                                 "/usr/bin",       "/lib*",
                                 "/opt",           "/opt/rh*",
                                 "/opt/rocm*",     "/usr/local/cuda*",
                                 "/etc/*-release", "/etc/debian_version",
                                 "/etc/env.d/gcc", "/usr/*-linux-gnu*",
                                 "*/ld",           "*/*-ld",
                                 "*/ptxas",        "*/libgcc_s.so.1",
                                 "{prefix}/bin*",  "{prefix}/lib*",
                                 "{cuda}",         "{cuda}/bin",
                                 "{cuda}/include", "{cuda}/include/cuda.h",
                                 "{cuda}/lib",     "{cuda}/lib64",
                                 "{cuda}/nvvm*",   "{cuda}/version.txt"};

constexpr HarmlessPaths intel_cpu_harmless_files{
    // It is an index that speeds up the search in modules, and holds no code.
    {"*/modules.idx"},
    // The built-in functions for each instruction set come in one package with the library, whose hash is in the key.
    {"*/clbltfn??.rtl", "*/cllibrary??.o", "*/libocl_svml_??.so*", "*/__ocl_svml_??.so*"},
    // They run its threads, and allocate memory.
    {"*/libtbb*.so*"},
};

constexpr HarmlessPaths rusticl_harmless_files{
    // Clang's further headers come with its library, whose build is in the key.
    {"/usr/lib/llvm-*", "/usr/lib*/clang/*", "{prefix}/lib/clang/*"},
    // It is the name under which the source is laid over the working folder.
    {"*/input.cl"},
    // llvmpipe's compiler takes no option from them, and any other back end runs again when a binary is loaded.
    {"~/.drirc", "*/etc/drirc", "*/share/drirc.d/*"},
};

constexpr HarmlessPaths amd_harmless_files{
    // These are its temporary folders and files.
    {"*/comgr-*", "*/OCL[0-9]*T[0-9]*"},
    // These headers come with comgr, whose build is in the key.
    {"*/llvm", "*/llvm/lib/*", "*/llvm/include*"},
    // Clang looks for a linker and device libraries, but those inside comgr are used.
    {"*ld.lld", "*/amdgcn/bitcode", "*/.hipVersion", "*/share/hip/version"},
    toolchain_search,
};

constexpr HarmlessPaths nvidia_harmless_files{
    // This is its own cache.
    {"~/.nv", "~/.nv/ComputeCache*"},
    // A profile sets clocks and memory for an application.
    {"~/.nv/nvidia-application-profile*", "*/nvidia/nvidia-application-profile*"},
    // It is the name under which the source is laid over the working folder.
    {"*/<kernel>"},
    // An open apostrophe makes the driver's own options part of a name that no file has.
    {"*?-cl-nv-arch?*"},
};

constexpr HarmlessPaths nvidia_harmless_programs{
    // It loads the kernel module.
    {"*/nvidia-modprobe"},
};

constexpr HarmlessPaths pocl_harmless_files{
    // A hash of these headers and functions is compiled into libpocl.
    {"*/share/pocl", "*/share/pocl/*"},
    // It holds the embedded headers.
    {"*/tempdir_*"},
    toolchain_search,
};

constexpr HarmlessPaths pocl_harmless_programs{
    // The linker wraps code that is already made.
    {"*/ld", "*/ld.*", "*/*-ld", "*/*-ld.*"},
};

constexpr HarmlessPaths intel_gpu_harmless_files{
    // This is its own cache.
    {"*/cl_cache", "*/cl_cache/*.cl_cache"},
    // It is an index that speeds up the search in modules, and holds no code.
    {"*/modules.idx"},
};

constexpr std::initializer_list<Names> variables_of_all{
    // The loader chooses drivers and layers by them, and the key holds the driver that it chose.
    {"OCL_ICD_ASSUME_ICD_EXTENSION", "OCL_ICD_DEBUG", "OCL_ICD_DEFAULT_PLATFORM", "OCL_ICD_FILENAMES",
     "OCL_ICD_PLATFORM_SORT", "OCL_ICD_VENDORS", "OPENCL_LAYERS", "OPENCL_LAYER_PATH", "OPENCL_VENDOR_PATH"},
    // They say where caches and temporary files go.
    {"HOME", "TMPDIR", "TMP", "TEMP", "TEMPDIR", "XDG_CACHE_HOME"},
    // It is another name for the working folder.
    {"PWD"},
    // It decides on colours, which a log does not have.
    {"TERM"},
    // It sizes a memory pool of the C++ runtime.
    {"GLIBCXX_TUNABLES"},
    // LLVM reads them only to keep the linker from dropping code.
    {"bar", "LLVM_IGNORED_ENV_VAR"},
    // They name a symbol table's maker, and an assembler's log.
    {"LLVM_OVERRIDE_PRODUCER", "AS_SECURE_LOG_FILE"},
};

}  // namespace

constexpr HarmlessPaths harmless_files_of_all{
    // LLVM finds paths and makes up temporary names with them.
    {"/proc/*/fd", "/proc/*/maps", "/dev/urandom", "/dev/null"},
};

constexpr HarmlessPaths descriptions_of_system{
    // They describe the hardware and the process.
    {"/proc/*", "/sys/*", "/dev/*", "/run/*", "*/pci.ids", "*/amdgpu.ids", "/etc/udev/*", "/etc/*-release",
     "/usr/lib/os-release"},
    // The C library reads them for the names of users, the time and messages.
    {"/etc/passwd", "/etc/group", "/etc/nsswitch.conf", "/etc/localtime", "/usr/share/zoneinfo/*", "/usr/lib*/locale/*",
     "/usr/share/locale/*", "*/gconv/*"},
    // They lead to the loader and the driver, and the key holds the driver that was found.
    {"/etc/ld.so.conf*", "*/libOpenCL.so*", "*.icd"},
    // hwloc finds devices with these plug-ins.
    {"*/hwloc/hwloc_*"},
};

DriverNotes notes_on(const DriverRow& row) {
  if (row.name == "PoCL") return {pocl_harmless_files, pocl_harmless_programs};
  if (row.name == "rusticl")
    return {.harmless_files = rusticl_harmless_files, .lists_kernels_at_random = row.rebuilds.keeps_old_kernels};
  if (row.name == "Intel CPU")
    return {.harmless_files = intel_cpu_harmless_files, .prefix_of_kernel_body = "__clang_ocl_kern_imp_"};
  if (row.name == "AMD") return {amd_harmless_files};
  if (row.name == "NVIDIA") return {nvidia_harmless_files, nvidia_harmless_programs};
  if (row.name.starts_with("Intel GPU")) {
    return {.harmless_files = intel_gpu_harmless_files,
            .message_that_hides_errors = "Unrecognized build options",
            .rebuild_damages_heap = true};
  }
  return {.rebuild_damages_heap = row.untried};
}

bool stands_in_for_gpu(const Strings& variables) { return !value_in(variables, "SetCommandStreamReceiver").empty(); }

bool is_harmless_for_all(std::string_view variable) {
  return std::ranges::any_of(variables_of_all, [&](Names group) { return matches_any(group, variable); });
}

}  // namespace clkiln
