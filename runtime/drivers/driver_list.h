// The drivers that clkiln knows.
#pragma once

#include <optional>

#include "runtime/drivers/driver_row.h"

namespace clkiln {

std::span<const DriverRow* const> driver_rows();
/// The row for the driver library with this file name, or null. Without its CL_DRIVER_VERSION, it is that of the
/// latest.
const DriverRow* find_driver_row(std::string_view library, const std::optional<std::string>& version = std::nullopt);
/// For `unknown_drivers`: assumes the worst where that is cheap.
const DriverRow& unknown_driver_row();

}  // namespace clkiln
