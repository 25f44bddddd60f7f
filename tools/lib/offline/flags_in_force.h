// What options mean, for people.
#pragma once

#include "runtime/model/options.h"

namespace clkiln {

/// The flags that `text` sets under either prefix, `-cl-` or `-ze-`, and those that they imply, without a prefix.
/// For display only: equal lists do not mean equal code.
Strings flags_in_force(std::string_view text);

}  // namespace clkiln
