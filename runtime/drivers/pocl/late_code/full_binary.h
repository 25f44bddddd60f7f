// Whoever asks for the binary of a lean entry gets all that PoCL would have put into it.
#pragma once

#include "runtime/pipeline/late_code.h"

namespace clkiln::pocl {

/// When it is asked for, it compiles the pieces that are missing, together with workers. If that fails, it is the lean
/// binary, which also works.
std::shared_ptr<LazyBinary> lazy_full_binary(Runtime& runtime, const KeyedRequest& keyed, size_t index,
                                             const Record& lean);

}  // namespace clkiln::pocl
