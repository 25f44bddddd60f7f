#include "runtime/model/options.h"

#include <algorithm>
#include <array>
#include <utility>

#include "runtime/model/c_text.h"
#include "runtime/support/quoting.h"

namespace clkiln {
namespace {

std::string_view take_word(std::string_view& text) {
  const auto space = [](char c) { return is_blank(c) || is_line_end(c); };
  while (!text.empty() && space(text.front())) text.remove_prefix(1);
  Quoting quoting;
  size_t end = 0;
  while (end < text.size() && (quoting.open() || !space(text[end]))) quoting.is_content(text, end++);
  const std::string_view word = text.substr(0, end);
  text.remove_prefix(end);
  return word;
}

}  // namespace

std::string Option::plain() const { return unquoted(flag) + unquoted(value); }

std::string Option::folder() const {
  if (flag != "-D") return flag == "-I" ? value : "";
  const std::string_view name = identifier_at(value, 0);
  if (name.empty() || value.substr(name.size(), 1) != "=") return {};
  const std::string folder = value.substr(name.size() + 1);
  const bool quoted = folder.size() > 2 && folder.starts_with('"') && folder.ends_with('"');
  const std::string path = quoted ? folder.substr(1, folder.size() - 2) : folder;
  const auto is_plain = [](char c) { return is_identifier_character(c) || contains("/.+-~@", {&c, 1}); };
  return path.starts_with('/') && !contains(path, "//") && std::ranges::all_of(path, is_plain) ? folder : "";
}

std::vector<Option> parse_options(std::string_view text) {
  Strings words;
  for (std::string_view word; !(word = take_word(text)).empty();) words.emplace_back(word);
  return options_of_words(words);
}

std::vector<Option> options_of_words(const Strings& words) {
  std::vector<Option> options;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (matches_any({"-D", "-U", "-I", "-s", "-x", "-include", "-imacros", "-isystem", "-iquote", "-idirafter",
                     "-igc_opts", "-cl-intel-num-thread-per-eu"},
                    word)) {
      const std::string value = ++i < words.size() ? words[i] : "";
      options.push_back({joined_options(word, value), word, value});
    } else if (matches_any({"-D*", "-U*", "-I*"}, word)) {
      options.push_back({word, word.substr(0, 2), word.substr(2)});
    } else {
      options.push_back({word, word, {}});
    }
  }
  return options;
}

std::string unquoted(std::string_view word) {
  std::string content;
  Quoting quoting;
  for (size_t at = 0; at < word.size(); ++at) {
    if (quoting.is_content(word, at)) content += word[at];
  }
  return content;
}

bool has_option(std::string_view text, std::string_view flag) {
  return std::ranges::count(parse_options(text), flag, &Option::flag) > 0;
}

std::string joined_options(std::string_view first, std::string_view second) {
  return fmt::format("{}{}{}", first, first.empty() || second.empty() ? "" : " ", second);
}

Strings include_folders(std::string_view text) {
  Strings folders;
  for (const Option& option : parse_options(text)) {
    if (std::string folder = option.folder(); !folder.empty()) folders.push_back(std::move(folder));
  }
  return folders;
}

std::string relocated_log(std::string_view log, std::string_view recorded, std::string_view asked) {
  if (log.empty() || recorded == asked) return std::string(log);
  const Strings theirs = include_folders(recorded);
  const Strings ours = include_folders(asked);
  if ((theirs == ours && !has_option(recorded, "-D")) || theirs.size() != ours.size()) return std::string(log);
  const auto as_prefix = [](const std::string& folder) { return folder.ends_with('/') ? folder : folder + "/"; };
  std::vector<std::pair<std::string, std::string>> moves{{std::string(recorded), std::string(asked)}};
  for (size_t i = 0; i < theirs.size(); ++i) {
    moves.emplace_back(as_prefix(unquoted(theirs[i])), as_prefix(unquoted(ours[i])));
    moves.emplace_back(unquoted(theirs[i]) + "'", unquoted(ours[i]) + "'");  // a message may quote the option
    moves.emplace_back(theirs[i] + "'", ours[i] + "'");                      // not every driver takes quotes out
    moves.emplace_back(as_prefix(theirs[i]), as_prefix(ours[i]));
  }
  // One folder may lie inside another.
  std::ranges::stable_sort(moves, std::greater(), [](const auto& move) { return move.first.size(); });
  std::string result;
  while (!log.empty()) {
    const auto move = std::ranges::find_if(moves, [&](const auto& m) { return log.starts_with(m.first); });
    const size_t taken =
        move != moves.end() ? move->first.size() : std::min(log.find_first_of(" \n"), log.size() - 1) + 1;
    result += move != moves.end() ? move->second : log.substr(0, taken);
    log.remove_prefix(taken);
  }
  return result;
}

int language_version(std::string_view text) {
  constexpr std::string_view flag = "-cl-std=CL";
  int version = 12;
  for (const Option& option : parse_options(text)) {
    if (!option.flag.starts_with(flag)) continue;
    const std::string_view number = std::string_view(option.flag).substr(flag.size());
    if (number.starts_with("C++")) {
      version = number == "C++2021" ? 30 : 20;
    } else if (number.size() == 3 && is_digit(number[0]) && is_digit(number[2])) {
      version = (number[0] - '0') * 10 + number[2] - '0';
    }
  }
  return version;
}

bool allows_non_uniform(std::string_view text) {
  return language_version(text) >= 20 && !has_option(text, "-cl-uniform-work-group-size");
}

std::string without_hidden_macro(std::string text) {
  for (const Option& option : parse_options(text)) {
    if (!option.text.starts_with(hidden_macro_option) || option.text.size() < hidden_macro_option.size() + 64) continue;
    const size_t at = text.find(option.text);
    text.erase(at == 0 ? 0 : at - 1, option.text.size() + 1);
  }
  return text;
}

std::string without_options(std::string_view text, std::string_view patterns) {
  const std::vector<Option> unwanted = parse_options(patterns);
  std::vector<Option> options = parse_options(text);
  const size_t removed = std::erase_if(options, [&](const Option& option) {
    return std::ranges::any_of(unwanted, [plain = option.plain()](const Option& pattern) {
      const std::string name = pattern.plain();
      return name.ends_with('*') ? plain.starts_with(name.substr(0, name.size() - 1))
                                 : plain == name || plain.starts_with(name + "=");
    });
  });
  if (removed == 0) return std::string(text);
  std::string rest;
  for (const Option& option : options) rest = joined_options(rest, option.text);
  return rest;
}

}  // namespace clkiln
