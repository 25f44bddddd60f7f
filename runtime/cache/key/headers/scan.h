// What one source or header says about other files. Conditions are ignored, so both sides of every #if count.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace clkiln {

inline constexpr Names existence_tests = {"__has_include", "__has_include_next", "__has_embed"};

struct Scan {
  /// Throws Bypass if the text can name files in a way that is not modelled.
  explicit Scan(std::string source);
  Scan(const Scan&) = delete;
  Scan& operator=(const Scan&) = delete;

  /// The text without comments. The members below point into it, and the first two lists are in its order.
  const std::string text;
  /// What follows each #include and its relatives: `"a.h"`, `<a.h>`, or tokens that macros turn into one of those.
  std::vector<std::string_view> includes;
  /// What follows each #define.
  std::vector<std::string_view> definitions;
  /// Each identifier that starts or ends with two underscores, once, and sorted.
  std::vector<std::string_view> reserved_words;
  /// It has the operator that joins tokens.
  bool pastes = false;
  /// It has a word with which the assembler reads a file, if that word gets there.
  bool names_assembler_file = false;
};

/// Whether the identifier at `at` is only asked whether it is defined, or is undefined.
bool is_only_tested(std::string_view text, size_t at);

struct ScannedHeader {
  explicit ScannedHeader(std::string file) : content(std::move(file)), scan(content) {}
  const std::string content;
  const Scan scan;
};
/// It is remembered by the digest of its content.
std::shared_ptr<const ScannedHeader> remembered_scan(const std::string& digest, std::string content);

}  // namespace clkiln
