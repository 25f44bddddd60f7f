#pragma once

#include "runtime/drivers/vendor_compiler.h"

namespace clkiln::intel {

extern const VendorCompiler igc;

}  // namespace clkiln::intel
