#include "tools/lib/checks/script.h"

#include <algorithm>

#include "runtime/model/c_text.h"

namespace clkiln {
namespace {

/// Takes a literal of the kind that script_text writes off the start of `line`.
std::string take_literal(std::string_view& line, size_t number) {
  std::string word;
  size_t at = 1;
  for (; at < line.size() && line[at] != '"'; ++at) {
    if (line[at] != '\\' || ++at == line.size()) {
      word += line.substr(at, 1);
    } else if (line[at] >= '0' && line[at] <= '7') {
      size_t digits = 0;
      word += static_cast<char>(std::stoi(std::string(line.substr(at, 3)), &digits, 8));
      at += digits - 1;
    } else {
      word += line[at] == 'n' ? '\n' : line[at];
    }
  }
  if (at >= line.size()) fail("line {}: a quote is not closed", number);
  line.remove_prefix(at + 1);
  return word;
}

}  // namespace

std::string script_text(const Script& script) {
  const auto is_plain = [](char c) { return c > ' ' && c != '"' && c != '#'; };
  std::string text;
  for (Strings words : script) {
    for (std::string& word : words) {
      if (word.empty() || !std::ranges::all_of(word, is_plain)) word = replace_all(c_quoted(word), "\\012", "\\n");
    }
    text += join(words, " ") + "\n";
  }
  return text;
}

Script read_script(std::string_view text) {
  if (is_utf16(text)) fail("it is UTF-16; save it as UTF-8");
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  Script script;
  for (size_t number = 1; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(std::min(text.size(), line.size() + (text.substr(line.size(), 2) == "\r\n" ? 2 : 1)));
    Strings words;
    for (line = skip_blanks(line); !line.empty() && line[0] != '#'; line = skip_blanks(line)) {
      if (line[0] == '"') {
        words.push_back(take_literal(line, number));
      } else {
        words.emplace_back(line.substr(0, line.find_first_of(" \t")));
        line.remove_prefix(words.back().size());
      }
    }
    if (!words.empty()) script.push_back(std::move(words));
  }
  return script;
}

std::vector<Script> parts_of(const Script& script, std::string_view command) {
  std::vector<Script> parts;
  for (const Strings& words : script) {
    if (words[0] == command) parts.emplace_back();
    if (!parts.empty()) parts.back().push_back(words);
  }
  return parts;
}

}  // namespace clkiln
