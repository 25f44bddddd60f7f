// Random scripts for the differential tester.
#pragma once

#include "runtime/drivers/driver_row.h"
#include "tools/lib/checks/edits.h"

namespace clkiln {

/// The cases with the seeds from `first` on. Each is a sequence of calls in each of three processes, and depends on its
/// seed alone. Cases share these processes where they can, because starting a driver takes longer than most cases do.
Script random_script(uint64_t first, size_t count, const DriverRow& row);

/// The same with only one kind of case: a program is built, and then random edits of it.
Script script_with_edits(uint64_t first, size_t count, const EditPlan& plan, const DriverRow& row);

}  // namespace clkiln
