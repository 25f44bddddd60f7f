// Where a driver keeps the files that OwnFiles describes.
#pragma once

#include "runtime/drivers/driver_inputs.h"

namespace clkiln {

/// The folder in which a driver with these variables keeps its files.
std::string folder_of_own_files(const OwnFiles& rules, const Strings& variables);
/// Of the libraries that are loaded, those that open such files.
Strings libraries_with_own_files(const OwnFiles& rules);

}  // namespace clkiln
