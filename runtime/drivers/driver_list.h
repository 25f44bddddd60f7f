// The drivers that clkiln knows.
#pragma once

#include <optional>

#include "runtime/drivers/driver_row.h"

namespace clkiln {

std::span<const DriverRow* const> driver_rows();
/// The row for the driver library with this file name, or null. Without its CL_DRIVER_VERSION, it is that of the
/// latest.
const DriverRow* find_driver_row(std::string_view library, const std::optional<std::string>& version = std::nullopt);
/// The row whose back end compiles for `target`, which needs no driver.
const DriverRow& row_of_back_end(const Target& target);
/// The one that a value of the setting `compiler` insists on, or null.
const VendorCompiler* back_end_insisted_on(CompilerChoice setting);
/// For `unknown_drivers`: assumes the worst where that is cheap.
const DriverRow& unknown_driver_row();

}  // namespace clkiln
