// The characters of OpenCL C, as clang classes them.
#pragma once

#include <string_view>

namespace clkiln {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_line_end(char c) { return c == '\n' || c == '\r'; }
constexpr bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v' || c == '\0'; }
constexpr bool is_identifier_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$' ||
         static_cast<unsigned char>(c) >= 0x80;
}

/// The run of identifier characters that starts at `at`.
constexpr std::string_view identifier_at(std::string_view text, size_t at) {
  size_t end = at;
  while (end < text.size() && is_identifier_character(text[end])) ++end;
  return text.substr(at, end - at);
}

constexpr std::string_view skip_blanks(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  return text;
}

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

inline constexpr size_t npos = std::string_view::npos;

}  // namespace clkiln
