// What `clkiln inspect` prints, for people and as JSON.
#pragma once

#include "tools/lib/binaries/kernel_info.h"
#include "tools/lib/binaries/reading.h"

namespace clkiln {

void print_inspected(const std::vector<ProgramInfo>& programs);
void print_inspected_json(const std::vector<ProgramInfo>& programs);

}  // namespace clkiln
