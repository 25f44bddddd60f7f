// How a driver answers when it is asked for the options of a build.
#pragma once

#include "runtime/drivers/driver_row.h"

namespace clkiln {

/// The words of `options`, as the driver would report them.
Strings words_as_reported(const DriverRow& row, const std::string& options);
/// What the driver would report for `asked`, given that it reported `reported` for `recorded`, an equivalent string.
Answer options_answer(const DriverRow& row, const Answer& reported, const std::string& recorded,
                      const std::string& asked);

}  // namespace clkiln
