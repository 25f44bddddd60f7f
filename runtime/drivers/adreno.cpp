// Qualcomm's driver for Adreno GPUs.
#include "runtime/drivers/driver_row.h"

namespace clkiln {

extern constexpr DriverRow adreno_row = cautious({
    .name = "Adreno",
    .library = "libOpenCL_adreno.so*",
    .untried = true,
    .loaded_later = "libCB.so libCB.so.1 libllvm-qcom.so libllvm-qcom.so.1 libadreno_compiler_cl.so",
    .variables = "ADRENO_*",
});

}  // namespace clkiln
