// The first phases of translation: what is left of a source when splices and comments are gone.
#pragma once

#include <string>
#include <string_view>

namespace clkiln {

/// Lines end in '\n' and each comment is one space. Whether trigraphs count depends on the compiler and its options, so
/// a source that has any gives both readings, one after the other.
/// Throws Bypass where the place of a comment depends on more than the text.
std::string plain_text(std::string source);

}  // namespace clkiln
