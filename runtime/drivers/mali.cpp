// Arm's driver for Mali GPUs.
#include "runtime/drivers/driver_row.h"

namespace clkiln {

constexpr DriverRow mali_as_documented{
    .name = "Mali",
    .library = {"libmali*", "libMali*", "libGLES_mali*"},
    .untried = true,
    .compiler = {.config_files = {"mali_platform.config", "$MALI_PLATFORM_CONFIG"}},
    .environment = {.variables = {"MALI_*"}},
};
extern constexpr DriverRow mali_row = cautious(mali_as_documented);

}  // namespace clkiln
