#include "runtime/cache/key/normal/empty_bodies.h"

#include <algorithm>
#include <array>
#include <utility>

namespace clkiln {
namespace {

constexpr std::array<std::string_view, 4> keywords{"if", "for", "while", "switch"};
/// Stands for any parameter, any pasted word and any macro of the driver's.
constexpr std::string_view unknown_word = "?";

bool is_keyword(std::string_view word) { return std::ranges::find(keywords, word) != keywords.end(); }

[[noreturn]] void refuse_hidden_condition() {
  throw NoNormalForm("a macro or #include may hide a statement's condition");
}

}  // namespace

/// What the words of tails may expand to.
class EmptyBodies::Expansions {
 public:
  bool may_vanish(const Tail& tail) const {
    return tail.is_whole && std::ranges::all_of(tail.words, [&](auto word) { return vanishing_.contains(word); });
  }
  bool may_await_body(const Tail& tail) const {
    const auto decides = [&](auto word) { return awaiting_body_.contains(word) || !vanishing_.contains(word); };
    const auto last = std::find_if(tail.words.rbegin(), tail.words.rend(), decides);
    return last != tail.words.rend() && awaiting_body_.contains(*last);
  }

  /// Returns whether there was anything left to learn.
  bool learn(const std::vector<std::pair<std::string_view, Tail>>& endings, const Pasting& pasting) {
    const size_t before = vanishing_.size() + awaiting_body_.size();
    for (const auto& [word, tail] : endings) {
      if (may_vanish(tail)) add(vanishing_, word, pasting);
      if (may_await_body(tail)) add(awaiting_body_, word, pasting);
    }
    return vanishing_.size() + awaiting_body_.size() > before;
  }

 private:
  static void add(WordSet& words, std::string_view word, const Pasting& pasting) {
    const bool is_new = words.insert(word).second;
    if (is_new && !words.contains(unknown_word) && pasting.may_make(word)) words.insert(unknown_word);
  }

  WordSet vanishing_{"_Pragma"};
  WordSet awaiting_body_{keywords.begin(), keywords.end()};
};

bool EmptyBodies::Stream::awaits_condition() const { return !tail.words.empty() && is_keyword(last.text); }

bool EmptyBodies::Stream::is_in_condition() const {
  return awaits_condition() || std::ranges::any_of(parentheses, [](const Parenthesis& one) {
           return !one.before.words.empty() && is_keyword(one.before.words.back());
         });
}

bool EmptyBodies::Stream::is_in_argument() const {
  return !parentheses.empty() && parentheses.back().may_hold_arguments;
}

void EmptyBodies::Stream::open_parenthesis() {
  const bool may_hold_arguments = !awaits_condition() && (is_in_argument() || !tail.tells_nothing());
  parentheses.push_back({std::move(tail), may_hold_arguments});
  tail = {.is_whole = may_hold_arguments};
}

void EmptyBodies::Stream::close_parenthesis() {
  if (parentheses.empty()) {
    tail = {.is_whole = true};  // its partner stands in another branch of an #if
    return;
  }
  tail = std::move(parentheses.back().before);
  parentheses.pop_back();
  if (tail.words.empty()) tail = {};
}

void EmptyBodies::Stream::drop_last_word() {
  if (tail.words.empty())
    tail = std::move(before_plain_word);
  else
    tail.words.pop_back();
}

void EmptyBodies::Stream::follow_braces(char next) {
  has_closed_do = next == '}' && !braces.empty() && braces.back();
  if (next == '{') braces.push_back(last.text == "do");
  if (next == '}' && !braces.empty()) braces.pop_back();
}

void EmptyBodies::take_word(Stream& stream, const SourceToken& token) const {
  const bool starts_statement = is_keyword(token.text) && !(stream.has_closed_do && token.text == "while");
  const bool is_known = starts_statement || token.text == "_Pragma" || macros_.contains(token.text);
  if (token.is_parameter || stream.last.is_paste || (!is_known && may_be_macro_of_driver(token.text)))
    stream.tail.words.push_back(unknown_word);
  else if (is_known)
    stream.tail.words.push_back(token.text);
  else
    stream.before_plain_word = std::exchange(stream.tail, {});
}

void EmptyBodies::end_argument(Stream& stream) {
  const bool is_argument = stream.is_in_argument();
  if (is_argument && !stream.tail.tells_nothing()) endings_.emplace_back(unknown_word, std::move(stream.tail));
  stream.tail = {.is_whole = is_argument};
}

void EmptyBodies::take_token(Stream& stream, const SourceToken& token) {
  const char first = token.text[0];
  const bool is_in_macro = token.place == TokenPlace::macro_body;
  if (stream.awaits_condition() && first != '(') refuse_hidden_condition();
  if (is_in_macro && first == ')' && stream.parentheses.empty()) refuse_hidden_condition();
  if (first == ';' && !stream.tail.tells_nothing())
    (is_in_macro ? far_semicolons_ : near_semicolons_).push_back(stream.tail);
  if (token.is_word()) {
    take_word(stream, token);
  } else if (token.is_paste) {
    if (stream.last.is_word()) stream.drop_last_word();
  } else if (first == '(') {
    stream.open_parenthesis();
  } else if (first == ',' || first == ')') {
    end_argument(stream);
    if (first == ')') stream.close_parenthesis();
  } else {
    stream.tail = {};
  }
  stream.follow_braces(first);
  stream.last = token;
}

void EmptyBodies::end_macro() {
  if (macro_.empty()) return;
  if (body_.awaits_condition() || !body_.parentheses.empty()) refuse_hidden_condition();
  if (!body_.tail.tells_nothing()) endings_.emplace_back(macro_, std::move(body_.tail));
  macro_ = {};
}

void EmptyBodies::leave_text() {
  if (code_.is_in_condition()) refuse_hidden_condition();
  far_semicolons_.push_back({std::exchange(code_.tail, {}).words});
}

void EmptyBodies::take_directive(std::string_view name) {
  if (name == "line" || is_digit(name[0])) has_line_directive_ = true;
  if (name.starts_with("include") || name == "import") leave_text();
  const bool ends_branch = name.starts_with("el") || name == "endif";
  if (!ends_branch && !name.starts_with("if")) return;
  // A branch may be skipped, with all its brackets.
  if (code_.awaits_condition()) refuse_hidden_condition();
  if (code_.is_in_condition()) has_branch_in_condition_ = true;
  if (!ends_branch) return;
  code_.tail = {.is_whole = true};
  code_.braces.assign(code_.braces.size(), false);
  code_.has_closed_do = false;
}

void EmptyBodies::take(const SourceToken& token, std::string_view directive) {
  if (token.starts_line) end_macro();
  switch (token.place) {
    case TokenPlace::code:
      take_token(code_, token);
      break;
    case TokenPlace::directive:
      if (token.text.data() == directive.data()) take_directive(directive);
      break;
    case TokenPlace::macro_name:
      macro_ = token.text;
      body_ = {.tail = {.is_whole = true}};
      break;
    case TokenPlace::macro_parameters:
      // A call may leave out the arguments for `...`.
      if (token.text == ".") endings_.emplace_back(unknown_word, Tail{.is_whole = true});
      break;
    case TokenPlace::macro_body:
      take_token(body_, token);
      break;
  }
}

void EmptyBodies::end_text() {
  end_macro();
  leave_text();
  code_ = {};
}

EmptyBodies::Dependence EmptyBodies::dependence(const Pasting& pasting) const {
  constexpr int deepest_nesting = 32;
  if (std::ranges::any_of(keywords, [&](auto keyword) { return pasting.may_make(keyword); }))
    return Dependence::line_numbers;
  Expansions expansions;
  for (int depth = 0; expansions.learn(endings_, pasting); ++depth) {
    if (depth == deepest_nesting) return Dependence::line_numbers;
  }
  const auto may_be_body = [&](const Tail& tail) {
    return expansions.may_await_body(tail) || expansions.may_vanish(tail);
  };
  if (std::ranges::any_of(far_semicolons_, may_be_body)) return Dependence::line_numbers;
  if (!has_branch_in_condition_ && std::ranges::none_of(near_semicolons_, may_be_body)) return Dependence::none;
  return has_line_directive_ ? Dependence::line_numbers : Dependence::layout;
}

}  // namespace clkiln
