// Each kernel's assembly, with the functions that it calls and the source's lines.
#pragma once

#include "tools/lib/inspection/specimen.h"

namespace clkiln {

/// Gives each of the program's kernels its listings. Throws MissingTool, or Error if the code cannot be read.
void add_assembly(Specimen& specimen);

}  // namespace clkiln
