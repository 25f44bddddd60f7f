// Random edits that change the code of some kernels of a program, and leave that of others as it was.
#pragma once

#include "tools/lib/checks/dice.h"
#include "tools/lib/checks/edits.h"

namespace clkiln {

/// The program stays safe to launch.
void add_to_code(ProgramTexts& texts, Dice& dice);
/// Changes a number or a type, or moves or removes a kernel.
void alter_code(ProgramTexts& texts, Dice& dice);

}  // namespace clkiln
