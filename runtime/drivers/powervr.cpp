// Imagination's driver for PowerVR GPUs.
#include "runtime/drivers/driver_row.h"

namespace clkiln {

extern constexpr DriverRow powervr_row = cautious({
    .name = "PowerVR",
    .library = "libPVROCL.so*",
    .untried = true,
    .loaded_later = "libufwriter.so libusc.so",
    .config_files = "powervr.ini /etc/powervr.ini",
    .variables = "PVR*",
});

}  // namespace clkiln
