#pragma once

#include "runtime/cache/key/identity.h"

namespace clkiln {

/// A source whose code shows the value of each macro that the driver may define for one of `devices`.
std::string source_showing_macros(const Dispatch& cl, const Devices& devices, std::string_view more_names = {});

}  // namespace clkiln
