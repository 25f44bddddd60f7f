#include "runtime/cache/key/normal/empty_bodies.h"

#include <algorithm>
#include <array>

#include "runtime/model/c_text.h"

namespace clkiln {
namespace {

constexpr std::array<std::string_view, 4> keywords{"if", "for", "while", "switch"};

template <typename List>
typename List::value_type take_last(List& list, typename List::value_type otherwise) {
  if (list.empty()) return otherwise;
  const typename List::value_type last = list.back();
  list.pop_back();
  return last;
}

}  // namespace

void EmptyBodies::Brackets::take(std::string_view text) {
  const bool ends_do_loop = std::exchange(has_closed_do, false) && text == "while";
  const std::string_view word = std::exchange(head, {});
  if (text == "(") callers.push_back(word);
  if (text == ")") head = take_last(callers, keywords[0]);  // its partner may stand in another branch of an #if
  if (text == "{") braces.push_back(last == "do");
  if (text == "}") has_closed_do = take_last(braces, false);
  if (is_identifier_character(text[0]) && !ends_do_loop) head = text;
  last = text;
}

void EmptyBodies::take_semicolon(const Brackets& brackets) {
  const bool is_argument = brackets.last == "," || (brackets.last == "(" && brackets.callers.back() != "for");
  const bool starts_macro = !macro_.empty() && brackets.head == macro_;
  if (std::ranges::count(keywords, brackets.head) == 0 && !is_argument && !starts_macro)
    statements_.insert(brackets.head);
  else if (macro_.empty())
    is_written_out_ = true;
  else
    is_in_macro_ = true;
}

void EmptyBodies::end_directive() {
  if (!macro_.empty() && !directive_.head.empty()) macros_by_head_.emplace(directive_.head, macro_);
  macro_ = {};
  directive_ = {};
}

void EmptyBodies::take(const SourceToken& token, std::string_view directive) {
  if (token.starts_line && !directive_.last.empty()) end_directive();
  Brackets& brackets = token.is_in_directive ? directive_ : code_;
  if (directive == "line" || (!directive.empty() && is_digit(directive[0]))) has_line_directive_ = true;
  if (directive == "define" && macro_.empty() && brackets.last == "define") macro_ = token.text;
  if (token.text == ";") take_semicolon(brackets);
  brackets.take(token.text);
}

void EmptyBodies::end_text() {
  end_directive();
  code_ = {};
}

bool EmptyBodies::depend_on_line_numbers() const {
  if (is_in_macro_ || (is_written_out_ && has_line_directive_)) return true;
  std::vector<std::string_view> unvisited(keywords.begin(), keywords.end());
  std::unordered_set<std::string_view> heads;
  while (!unvisited.empty()) {
    const auto [first, end] = macros_by_head_.equal_range(take_last(unvisited, {}));
    for (auto found = first; found != end; ++found) {
      if (statements_.contains(found->second)) return true;
      if (heads.insert(found->second).second) unvisited.push_back(found->second);
    }
  }
  return false;
}

}  // namespace clkiln
