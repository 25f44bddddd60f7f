// Arm's driver for Mali GPUs.
#include "runtime/drivers/driver_row.h"

namespace clkiln {

extern constexpr DriverRow mali_row = cautious({
    .name = "Mali",
    .library = "libmali* libMali* libGLES_mali*",
    .untried = true,
    .config_files = "mali_platform.config $MALI_PLATFORM_CONFIG",
    .variables = "MALI_*",
});

}  // namespace clkiln
