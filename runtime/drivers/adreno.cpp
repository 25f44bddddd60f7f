// Qualcomm's driver for Adreno GPUs.
#include "runtime/drivers/driver_row.h"

namespace clkiln {

constexpr DriverRow adreno_as_documented{
    .name = "Adreno",
    .library = {"libOpenCL_adreno.so*"},
    .untried = true,
    .compiler = {.loaded_later = {"libCB.so", "libCB.so.1", "libllvm-qcom.so", "libllvm-qcom.so.1",
                                  "libadreno_compiler_cl.so"}},
    .environment = {.variables = {"ADRENO_*"}},
};
extern constexpr DriverRow adreno_row = cautious(adreno_as_documented);

}  // namespace clkiln
