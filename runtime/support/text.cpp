#include "runtime/support/text.h"

#include <fnmatch.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <cstring>

namespace clkiln {
namespace {

constexpr auto is_special_in_pattern = [](char c) { return c == '*' || c == '?' || c == '[' || c == '\\'; };

}  // namespace

Strings split(std::string_view text, std::string_view separators) {
  Strings pieces;
  for (size_t start = 0; (start = text.find_first_not_of(separators, start)) != std::string_view::npos;) {
    const size_t end = text.find_first_of(separators, start);
    pieces.emplace_back(text.substr(start, end - start));
    start = end;
  }
  return pieces;
}

std::string join(const Strings& pieces, std::string_view separator) {
  std::string text;
  for (const std::string& piece : pieces) {
    if (&piece != pieces.data()) text += separator;
    text += piece;
  }
  return text;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks(" \t\r\n\f\v\0", 7);
  const size_t start = text.find_first_not_of(blanks);
  return start == std::string_view::npos ? "" : text.substr(start, text.find_last_not_of(blanks) + 1 - start);
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t at = 0; !from.empty() && (at = text.find(from)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

std::string_view before_nul(std::string_view text) { return text.substr(0, text.find('\0')); }

size_t find_in(std::string_view text, std::string_view part, size_t from) {
  const void* found = from < text.size() ? memmem(&text[from], text.size() - from, part.data(), part.size()) : nullptr;
  return found != nullptr ? static_cast<const char*>(found) - text.data() : std::string_view::npos;
}

bool matches(std::string_view pattern, std::string_view name) {
  if (pattern == name) return true;
  const size_t alike = std::ranges::mismatch(pattern, name).in1 - pattern.begin();
  if (std::ranges::none_of(pattern.substr(0, alike + 1), is_special_in_pattern)) return false;
  return fnmatch(std::string(pattern).c_str(), std::string(name).c_str(), 0) == 0;
}

bool matches_any(Names patterns, std::string_view name) {
  // Each build holds every variable against a driver's patterns, and nearly all differ in their first letter.
  const char first = name.empty() ? '\0' : name[0];
  return std::ranges::any_of(patterns, [&](const char* pattern) {
    return (*pattern == first || is_special_in_pattern(*pattern)) && matches(pattern, name);
  });
}

bool is_chosen(const std::string& pattern, const std::string& name) {
  return pattern.empty() || matches(pattern, name);
}

std::string printable(std::string_view text) {
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const bool c1_control = byte == 0xc2 && i + 1 < text.size() && static_cast<unsigned char>(text[i + 1]) < 0xa0;
    if (c1_control) {
      result += fmt::format("\\u{:04x}", static_cast<unsigned char>(text[++i]));
    } else if (byte < 0x20 || byte == 0x7f) {
      result += std::isspace(byte) != 0 ? " " : fmt::format("\\x{:02x}", byte);
    } else {
      result += text[i];
    }
  }
  return result;
}

std::string shell_quoted(std::string_view text) { return "'" + replace_all(text, "'", "'\\''") + "'"; }

std::string first_few(Strings names) {
  constexpr size_t few = 8;
  const size_t more = names.size() - std::min(names.size(), few);
  names.resize(names.size() - more);
  return join(names, ", ") + (more > 0 ? fmt::format(" and {} more", more) : "");
}

std::string readable_size(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  auto size = static_cast<double>(bytes) / 1024;
  const char* unit = "KMGTPE";
  for (; size >= 1024; ++unit) size /= 1024;
  return fmt::format("{:.1f} {}iB", size, *unit);
}

std::string readable_time(Duration time) {
  const double seconds = std::chrono::duration<double>(time).count();
  if (std::abs(seconds) < 1) return fmt::format("{:.1f} ms", seconds * 1e3);
  if (std::abs(seconds) < 120) return fmt::format("{:.1f} s", seconds);
  return std::abs(seconds) < 7200 ? fmt::format("{:.1f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

std::string safe_file_name(std::string_view text) {
  std::string name(text.substr(0, 80));
  for (char& c : name) c = (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '-' ? c : '_';
  return name;
}

std::string c_quoted(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    literal += byte < 0x20                         ? fmt::format("\\{:03o}", byte)
               : c == '"' || c == '\\' || c == '?' ? std::string{'\\', c}
                                                   : std::string{c};
  }
  return literal + '"';
}

bool is_utf16(std::string_view text) { return text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"); }

std::vector<uint64_t> numbers_in(std::string_view text) {
  std::vector<uint64_t> numbers;
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  for (const char* at = text.begin(); (at = std::find_if(at, text.end(), is_digit)) != text.end();) {
    at = std::from_chars(at, text.end(), numbers.emplace_back()).ptr;
  }
  return numbers;
}

}  // namespace clkiln
