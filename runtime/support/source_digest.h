#pragma once

#include <string_view>

namespace clkiln {

/// A hash of the source that this clkiln was built from. What rests on our own behaviour, such as a proof or a probe,
/// is stored under it, and so expires with any change.
std::string_view source_digest();

}  // namespace clkiln
