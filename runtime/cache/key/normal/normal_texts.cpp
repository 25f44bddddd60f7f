#include "runtime/cache/key/normal/normal_texts.h"

#include <algorithm>
#include <array>
#include <set>

#include "runtime/cache/key/normal/empty_bodies.h"
#include "runtime/model/c_text.h"
#include "runtime/support/hash.h"

namespace clkiln {
namespace {

/// These give a position, or a name that may hold one.
constexpr std::array<std::string_view, 5> position_words{"__LINE__", "__builtin_LINE", "__builtin_COLUMN",
                                                         "__builtin_source_location", "__PRETTY_FUNCTION__"};

/// An annotation holds its line, and a file that is embedded is no code.
constexpr std::array<std::string_view, 6> other_telling_words{"annotate",      "__annotate__", "__builtin_annotation",
                                                              "annotate_type", "__embed__",    "__has_embed"};

/// What may show of a text's comments or layout, as far as its tokens tell.
class Survey {
 public:
  void take(const SourceToken& token, std::string_view directive) {
    bodies_.take(token, directive);
    if (directive == "embed") throw NoNormalForm("it embeds a file");
    if (is_identifier_character(token.text[0])) take_word(token.text);
  }
  void end_text() { bodies_.end_text(); }

  void check() const {
    for (const std::string_view word : position_words) {
      if (can_be_pasted_together(word)) throw NoNormalForm(fmt::format("it may use {}", word));
    }
    if (bodies_.depend_on_line_numbers()) throw NoNormalForm("a macro or #line may leave a statement without a body");
  }
  bool depends_on_layout() const { return bodies_.depend_on_layout(); }

 private:
  void take_word(std::string_view word) {
    if (std::ranges::count(other_telling_words, word) > 0) throw NoNormalForm(fmt::format("it uses {}", word));
    const auto holds_it = [&](std::string_view whole) { return whole.find(word) != npos; };
    if (std::ranges::any_of(position_words, holds_it)) pieces_.insert(word);
  }

  /// The driver's own headers have macros that paste, so it does not matter whether these texts have one.
  bool can_be_pasted_together(std::string_view word) const {
    std::vector<bool> is_reached(word.size() + 1);
    is_reached[0] = true;
    for (size_t start = 0; start < word.size(); ++start) {
      for (size_t end = start + 1; is_reached[start] && end <= word.size(); ++end) {
        if (pieces_.contains(word.substr(start, end - start))) is_reached[end] = true;
      }
    }
    return is_reached.back();
  }

  EmptyBodies bodies_;
  std::set<std::string_view> pieces_;
};

/// With one space wherever there was any, and a line's end only where it ends something.
std::string plain_form(std::string_view text, Survey& survey) {
  std::string form;
  form.reserve(text.size());
  TokenReader tokens(text);
  SourceToken last;
  while (const std::optional<SourceToken> token = tokens.next()) {
    survey.take(*token, tokens.directive());
    if (token->starts_line && (token->is_in_directive || last.is_in_directive || last.is_unclosed))
      form += '\n';
    else if (token->follows_space)
      form += ' ';
    else if (token->follows_splice)
      form += "\\\n";
    form += token->text;
    last = *token;
  }
  survey.end_text();
  return form;
}

/// Where the tokens stand, apart from the numbers of their lines.
std::string layout_of(std::string_view text) {
  std::string layout;
  TokenReader tokens(text);
  while (const std::optional<SourceToken> token = tokens.next()) {
    if (token->starts_row) layout += token->starts_line ? '\n' : '\\';
    layout += token->follows_space ? std::to_string(token->column) + ' ' : ".";
  }
  return layout;
}

void check_plain_form(std::string_view form) {
  if (contains(form, "??")) throw NoNormalForm("it may have a trigraph");
  if (contains(form, "<<<<") || contains(form, ">>>>")) throw NoNormalForm("it may have the marks of a conflict");
  // Some warnings that are off by default are about comments and indentation.
  constexpr std::string_view pragma = "diagnostic";
  for (size_t at = 0; (at = find_in(form, pragma, at)) != npos; at += pragma.size()) {
    if (!matches_any({"ignored", "push", "pop"}, identifier_at(form, std::min(at + pragma.size() + 1, form.size()))))
      throw NoNormalForm("it may turn further warnings on");
  }
}

/// A macro that makes a string of its argument keeps some of the space in that.
bool stringifies(std::string_view form) {
  const std::string unspliced = replace_all(form, "\\\n", "");
  for (size_t at = 0; (at = find_in(unspliced, "define ", at)) != npos;) {
    const std::string_view line = std::string_view(unspliced).substr(at, unspliced.find('\n', at) - at);
    if (contains(replace_all(line, "##", ""), "#") || contains(line, "%:")) return true;
    at += line.size();
  }
  return false;
}

}  // namespace

Strings normal_digests(const std::vector<std::string_view>& texts) {
  const auto without_mark = [](std::string_view text) {
    return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  };
  Survey survey;
  bool keeps_layout = false;
  Strings digests;
  for (const std::string_view text : texts) {
    // Intel's GPU driver looks for these extensions in the whole text, comments and all.
    if (contains(text, "_motion_estimation")) throw NoNormalForm("it names an extension for motion estimation");
    const std::string form = plain_form(without_mark(text), survey);
    check_plain_form(form);
    keeps_layout = keeps_layout || stringifies(form);
    // Not every driver takes a byte-order mark.
    digests.push_back(digest(form) + (text.starts_with(byte_order_mark) ? "+" : ""));
  }
  survey.check();
  if (!keeps_layout && !survey.depends_on_layout()) return digests;
  for (size_t i = 0; i < texts.size(); ++i) digests[i] += digest(layout_of(without_mark(texts[i])));
  return digests;
}

}  // namespace clkiln
