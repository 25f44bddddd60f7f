// Formatting, and the few string operations that the standard library lacks.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>  // fmt::join, from version 11 on

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/support/clock.h"

namespace clkiln {

using Strings = std::vector<std::string>;

/// The one way in which trouble travels inside the runtime. Its text names the file or setting, and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

/// The pieces between any of `separators`, without empty ones.
Strings split(std::string_view text, std::string_view separators);
std::string join(const Strings& pieces, std::string_view separator);
std::string_view trim(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
std::string lower_case(std::string_view text);
bool contains(std::string_view text, std::string_view part);
/// As `text.find(part, from)`, but fast on long texts in which the first letter of `part` is common.
size_t find_in(std::string_view text, std::string_view part, size_t from = 0);
std::string_view before_nul(std::string_view text);

/// A list that is written in the source. One that is not a constant lives only as long as its statement.
using Names = std::initializer_list<const char*>;
inline Strings strings_of(Names names) { return {names.begin(), names.end()}; }

/// Whether `name` is `pattern` itself, or fits it as a shell pattern in which `*` also stands for slashes.
bool matches(std::string_view pattern, std::string_view name);
bool matches_any(Names patterns, std::string_view name);

/// Whether `name` is the one that a user gave, or fits their shell pattern. An empty one takes all.
bool is_chosen(const std::string& pattern, const std::string& name);

/// Users' text on one line, with nothing that a terminal would act on.
std::string printable(std::string_view text);
std::string shell_quoted(std::string_view text);
/// As a list that ends in how many more there are, if it would be long.
std::string first_few(Strings names);
std::string readable_size(uint64_t bytes);
std::string readable_time(Duration time);

/// Users' text as one short file name: nothing but letters, digits, `_` and `-`.
std::string safe_file_name(std::string_view text);
/// As a string literal of C.
std::string c_quoted(std::string_view text);
bool is_utf16(std::string_view text);

/// The whole numbers in `text`.
std::vector<uint64_t> numbers_in(std::string_view text);

}  // namespace clkiln
