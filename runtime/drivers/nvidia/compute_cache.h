// NVIDIA's driver keeps the machine code that it makes of PTX in a cache of its own. Taking it from there costs a
// fraction of a millisecond, where making it again takes another process and a context on the GPU.
#pragma once

#include "runtime/drivers/driver_row.h"

namespace clkiln {

/// Empty unless the latest file for `ptx` is whole, and was made with just the back-end options that `recipe` means.
std::string code_in_compute_cache(std::string_view ptx, const Recipe& recipe, const Strings& variables);

}  // namespace clkiln
