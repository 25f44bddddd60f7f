// The texts of one build without their comments, and with as little of their layout as can show.
#pragma once

#include "runtime/cache/key/normal/tokens.h"

namespace clkiln {

/// A digest for each of `texts`, which are all that one compile may read. Where all of them are equal to those of other
/// texts, a compiler makes the same code of both, and warns of neither unless it warns of both. Throws NoNormalForm.
Strings normal_digests(const std::vector<std::string_view>& texts);

}  // namespace clkiln
