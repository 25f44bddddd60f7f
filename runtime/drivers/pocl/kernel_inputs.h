// All that PoCL's step for one kernel takes from a program's bitcode. That step copies into a new module the kernel's
// call graph, every variable and alias, and the named metadata. It then optimises that, which drops the variables
// that nothing uses and that no other module could see.
#pragma once

#include "runtime/support/text.h"

namespace clkiln {

enum class Optimiser { runs, is_off };

/// For each of `kernels`, a digest of that. `module` is in LLVM's text form. Throws Error for one that it cannot
/// follow.
Strings digests_of_kernels(std::string_view module, const Strings& kernels, Optimiser optimiser);

}  // namespace clkiln
