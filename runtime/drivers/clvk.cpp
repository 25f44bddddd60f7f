// OpenCL on Vulkan. Its library has the loader's name, so that it can stand in for one. Its binary is SPIR-V.
#include "runtime/drivers/driver_row.h"

namespace clkiln {

constexpr DriverRow clvk_as_documented{
    .name = "clvk",
    .library = {"libOpenCL.so*", "libclvk*"},
    .untried = true,
    .compiler =
        {
            .linked = {"libLLVM*", "libclang*"},
            .files_beside = {"clspv", "llvm-spirv"},
            .config_files = {"$CLVK_CONFIG_FILE", "clvk.conf", "/etc/clvk.conf"},
        },
    .environment =
        {
            .variables = {"CLVK_*"},
            .option_variables = {"CLVK_CLSPV_OPTIONS"},
            .dump_variables = {"CLVK_KEEP_TEMPORARIES", "CLVK_CLSPV_PATH", "CLVK_LLVMSPIRV_BIN"},
        },
};
extern constexpr DriverRow clvk_row = cautious(clvk_as_documented);

}  // namespace clkiln
