#include "runtime/cache/key/normal/pasting.h"

#include <algorithm>
#include <bitset>

namespace clkiln {

bool can_be_joined(std::string_view word, const WordSet& pieces) {
  constexpr size_t too_long_to_try = 256;
  if (word.size() >= too_long_to_try) return true;
  std::bitset<too_long_to_try> is_reached = 1;
  for (size_t start = 0; start < word.size(); ++start) {
    for (size_t end = start + 1; is_reached[start] && end <= word.size(); ++end) {
      if (end - start < word.size() && pieces.contains(word.substr(start, end - start))) is_reached.set(end);
    }
  }
  return is_reached[word.size()];
}

bool may_be_macro_of_driver(std::string_view word) {
  const bool is_reserved = word.size() > 1 && word[0] == '_' && (word[1] == '_' || (word[1] >= 'A' && word[1] <= 'Z'));
  const auto starts_it = [&](const char* start) { return word.starts_with(start); };
  return is_reserved &&
         std::ranges::none_of(Names{"__attribute", "__builtin_", "__asm", "__typeof", "__has_", "_Pragma"}, starts_it);
}

void Pasting::take_from_code(const SourceToken& token) {
  const bool is_in_call = depth_ > 0;
  // A call may end in the name of another macro.
  if (token.text == "(" &&
      (is_in_call || follows_call_ || macros_.contains(last_of_code_) || may_be_macro_of_driver(last_of_code_)))
    ++depth_;
  if (token.text == ")" && is_in_call) --depth_;
  follows_call_ = is_in_call;
  last_of_code_ = token.text;
}

void Pasting::take(const SourceToken& token) {
  const bool is_in_body = token.place == TokenPlace::macro_body;
  // Whatever is pasted to the `f` of `1.f` or `v.f` is part of a number or names a member.
  const std::string_view spelling = last_ == "." ? last_ : token.text;
  const std::string_view operand = token.is_parameter ? "" : spelling;
  if (token.is_word() && !token.is_parameter && (is_in_body || depth_ > 0)) pieces_.insert(spelling);
  if (is_in_body && !token.is_paste) {
    if (follows_paste_) operands_.emplace(left_operand_, operand);
    left_operand_ = operand;
  }
  if (token.text == "(" && may_be_macro_of_driver(last_)) operands_.emplace("", "");
  if (token.place == TokenPlace::code) take_from_code(token);
  // A skipped branch may hold the parenthesis that seems to close the call.
  if (token.is_in_directive() && token.starts_line && depth_ > 0) ++depth_;
  last_ = token.text;
  follows_paste_ = token.is_paste;
}

bool Pasting::may_make(std::string_view word) const {
  const auto fits = [&](const auto& pair) { return contains(word, pair.first) && contains(word, pair.second); };
  return !operands_.empty() && can_be_joined(word, pieces_) && std::ranges::any_of(operands_, fits);
}

}  // namespace clkiln
