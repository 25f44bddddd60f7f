// Imagination's driver for PowerVR GPUs.
#include "runtime/drivers/driver_row.h"

namespace clkiln {

constexpr DriverRow powervr_as_documented{
    .name = "PowerVR",
    .library = {"libPVROCL.so*"},
    .untried = true,
    .compiler =
        {
            .loaded_later = {"libufwriter.so", "libusc.so"},
            .config_files = {"powervr.ini", "/etc/powervr.ini"},
        },
    .environment = {.variables = {"PVR*"}},
};
extern constexpr DriverRow powervr_row = cautious(powervr_as_documented);

}  // namespace clkiln
