#include "runtime/model/readings.h"

#include <algorithm>

#include "runtime/model/c_text.h"

namespace clkiln {
namespace {

/// One driver's way to split options.
struct Splitting {
  std::string_view separators;
  /// What keeps a separator inside a word.
  std::string_view quotes;
  bool backslash_escapes;
};

Strings words_of(std::string_view text, const Splitting& way) {
  Strings words(1);
  char quote = '\0';
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quote == '\0' && way.separators.find(c) != npos) {
      if (!words.back().empty()) words.emplace_back();
      continue;
    }
    words.back() += c;
    if (c == '\\' && way.backslash_escapes) {
      words.back() += text.substr(++at, 1);
    } else if (quote != '\0' ? c == quote : way.quotes.find(c) != npos) {
      quote = quote != '\0' ? '\0' : c;
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

}  // namespace

std::vector<Reading> readings_of_options(std::string_view text) {
  std::vector<Reading> readings{parse_options(text)};
  if (text.find_first_of("\"'\\\t\n\r\f\v") == npos) return readings;
  for (const std::string_view separators : {" ", " \t", " \t\n\r", " \t\n\r\f\v"}) {
    for (const std::string_view quotes : {"", "\"", "\"'"}) {
      for (const bool backslash_escapes : {false, true}) {
        Reading reading = options_of_words(words_of(text, {separators, quotes, backslash_escapes}));
        if (std::ranges::count(readings, reading) == 0) readings.push_back(std::move(reading));
      }
    }
  }
  return readings;
}

Strings readings_of_value(const std::string& word) {
  Strings readings{word};
  if (word.find_first_of("\"'\\") == npos) return readings;
  const std::string without_quotes = replace_all(word, "\"", "");
  for (const std::string& reading :
       {unquoted(word), without_quotes, replace_all(without_quotes, "\\", ""), replace_all(without_quotes, "'", ""),
        replace_all(word, "\"", " "), std::string(trim(replace_all(word, "\"", " "))),
        replace_all(without_quotes, "\\", "/"), replace_all(word, "\\", "/")}) {
    if (std::ranges::count(readings, reading) == 0) readings.push_back(reading);
  }
  return readings;
}

}  // namespace clkiln
