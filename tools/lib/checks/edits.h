// Random edits of a program for the differential tester: harmless ones, and ones that only look so.
#pragma once

#include <array>

#include "runtime/drivers/driver_row.h"
#include "tools/lib/checks/script.h"

namespace clkiln {

/// The calls of a first process, which builds a program, and of a second, which builds `count` edits of that.
std::array<Script, 2> calls_with_edits(uint64_t seed, size_t count, const DriverRow& row);

}  // namespace clkiln
