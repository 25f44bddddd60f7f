#include "tools/command/offline/spellings.h"

namespace clkiln {
namespace {

bool is_for_compiler(const std::string& word) {
  return matches_any({"-D*", "-I*", "-U*", "-cl-*", "-ze-*", "-nv-*", "-w", "-Werror", "-g"}, word);
}

/// With two dashes, unless it is one letter.
std::string in_usual_form(const std::string& word) {
  const std::string rest = word.substr(word.starts_with("--") ? 2 : 1);
  return (rest.substr(0, rest.find('=')).size() > 1 ? "--" : "-") + rest;
}

/// Null unless `word` names an option that takes a value.
const CLI::Option* option_with_value(const CLI::App& parser, const std::string& word) {
  if (word.size() < 2 || word[0] != '-') return nullptr;
  const std::string usual = in_usual_form(word);
  const CLI::Option* option = parser.get_option_no_throw(usual.substr(0, usual.find('=')));
  return option != nullptr && option->get_expected_min() > 0 ? option : nullptr;
}

Strings as_build_reads(const CLI::Option& option, const std::string& word, const std::string& value) {
  const std::string& name = option.get_lnames().at(0);
  if (value.empty() && name != "bo") throw UsageError(word + " needs a value");
  Strings words = split(value, name == "input" ? "," : "");
  for (std::string& one : words) one = fmt::format("--{}={}", name, one);
  return words;
}

}  // namespace

SortedWords sort_words(const CLI::App& parser, const Strings& words) {
  const bool is_build = parser.get_option_no_throw("--input") != nullptr;
  SortedWords sorted;
  for (auto next = words.begin(); next != words.end();) {
    const std::string& word = *next++;
    const auto take_value = [&] {
      if (next == words.end()) throw UsageError(word + " needs a value");
      return *next++;
    };
    if (is_for_compiler(word)) {
      sorted.for_compiler.push_back(word);
      if (matches_any({"-D", "-I", "-U"}, word)) sorted.for_compiler.push_back(take_value());
    } else if (const CLI::Option* option = option_with_value(parser, word)) {
      const size_t equals = word.find('=');
      const std::string value = equals == std::string::npos ? take_value() : word.substr(equals + 1);
      const Strings respelled =
          is_build ? as_build_reads(*option, word, value) : Strings{word.substr(0, equals), value};
      sorted.for_parser.insert(sorted.for_parser.end(), respelled.begin(), respelled.end());
    } else if (is_build) {
      sorted.for_parser.push_back(word.size() > 1 && word[0] == '-' ? in_usual_form(word) : "--input=" + word);
    } else {
      sorted.for_parser.push_back(word);
    }
  }
  return sorted;
}

}  // namespace clkiln
