#include "runtime/cache/key/key_options.h"

#include <algorithm>
#include <array>

#include "runtime/cache/key/bypass.h"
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

bool is_modelled(const Option& option) {
  if (option.value.starts_with('=')) return false;  // relative to the compiler's system root
  if (matches_any({"-D", "-U", "-I", "-include", "-imacros", "-isystem", "-iquote", "-idirafter", "-s", "-x"},
                  option.flag))
    return true;
  const bool for_another_tool = option.flag.starts_with("-W") && contains(option.flag, ",");
  return matches_any(modelled_flags, option.flag) && !for_another_tool && !contains(option.flag, "/") &&
         !contains(option.flag, "dump");
}

/// A piece of a quoted value, which a driver that knows no quotes takes for a word, but for no option.
bool is_stray(const Option& option) {
  const std::string word = unquoted(option.flag);
  const bool like_option =
      word.size() > 1 && word[0] == '-' && !is_digit(word[1]) && (word[1] == '-' || is_identifier_character(word[1]));
  return !like_option && !word.starts_with('@');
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

void check_options_are_modelled(std::string_view text) {
  // It would swallow the options that the driver adds.
  const auto unclosed = [](std::string_view part) { return std::ranges::count(part, '"') % 2 != 0; };
  if (unclosed(text) || unclosed(replace_all(text, "\\\"", ""))) throw Bypass("a quote in the options is not closed");
  const std::vector<Reading> readings = readings_of_options(text);
  for (const Reading& reading : readings) {
    for (const Option& option : reading) {
      // Where a driver does not split at a line's end, the options around it are one word that it does not know.
      const bool run_together = option.flag.find_first_of("\t\n\r\f\v") != npos;
      if (is_modelled(option) || (&reading != readings.data() && (run_together || is_stray(option)))) continue;
      throw Bypass(fmt::format("option {} may name a file that clkiln cannot follow", option.text));
    }
  }
}

bool puts_paths_in_code(const Option& option) {
  return (option.flag.starts_with("-g") && option.flag != "-g0") || option.flag == "-profiling" ||
         contains(option.flag, "debug") || contains(option.flag, "line-info");
}

std::string without_folder(const Option& option) {
  const std::string folder = option.folder();
  // Drivers look for these in the whole string, and so find them inside a path too.
  constexpr std::array sought{"-cl-", "-ze-", "-create-library", "-enable-link", "-profiling", "-gline", "-cmc",
                              "-m32", "-m64", "-allow-zebin",    "-igc_opts",    "-vc-codegen"};
  if (std::ranges::any_of(sought, [&](const char* part) { return contains(folder, part); })) return option.text;
  std::string rest = option.text.substr(0, option.text.size() - folder.size());
  // Quotes and spaces decide whether a driver can use the folder at all.
  std::ranges::copy_if(folder, std::back_inserter(rest), [](char c) { return contains("\"' \\", {&c, 1}); });
  return rest;
}

}  // namespace clkiln
