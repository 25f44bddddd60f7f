// The helper's part of the early cut-off.
#pragma once

#include "runtime/compiler_interface/helper_compiler.h"

namespace clkiln {

/// An entry whose back end has had the same `input`, with its machine code where it has any. It also gives `reply` the
/// name under which later builds find this one.
std::optional<Entry> entry_with_same_input(const CompileRequest& request, std::string_view input, CompileReply& reply);

}  // namespace clkiln
