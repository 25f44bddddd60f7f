// The forms that code has between source and machine code.
#pragma once

#include <string_view>

namespace clkiln {

inline bool is_spirv(std::string_view bytes) {
  return bytes.starts_with("\x03\x02\x23\x07") || bytes.starts_with("\x07\x23\x02\x03");
}
inline bool is_bitcode(std::string_view bytes) { return bytes.starts_with("BC\xc0\xde"); }

}  // namespace clkiln
