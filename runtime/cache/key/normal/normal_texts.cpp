#include "runtime/cache/key/normal/normal_texts.h"

#include <algorithm>
#include <array>

#include "runtime/cache/key/normal/empty_bodies.h"
#include "runtime/support/hash.h"

namespace clkiln {
namespace {

/// These give a position, or a name that may hold one.
constexpr std::array<std::string_view, 6> position_words{
    "__LINE__",           "__builtin_LINE", "__builtin_COLUMN", "__builtin_source_location", "__builtin_dump_struct",
    "__PRETTY_FUNCTION__"};

/// An annotation holds its line, a file that is embedded is no code, and some warnings that are off by default are
/// about comments and indentation.
constexpr std::array<std::string_view, 7> other_telling_words{
    "annotate", "__annotate__", "__builtin_annotation", "annotate_type", "__embed__", "__has_embed", "diagnostic"};

/// What may show of a text's comments or layout, as far as its tokens tell.
class Survey {
 public:
  explicit Survey(WordSet macros) : macros_(std::move(macros)) {}

  void take(const SourceToken& token, std::string_view directive) {
    if (directive == "embed") throw NoNormalForm("it embeds a file");
    if (token.place == TokenPlace::macro_name && !macros_.contains(token.text))
      throw NoNormalForm("it has a comment or splice between # and the name of a macro");
    bodies_.take(token, directive);
    pasting_.take(token);
    follow_header_name(token, directive);
    if (token.is_word()) take_word(token.text, directive == "pragma");
    if (token.is_literal()) take_words_in(token.text);
    // A macro that makes a string of its argument keeps some of the space in that.
    if (token.place == TokenPlace::macro_body && token.text == "#" && !token.is_paste) stringifies_ = true;
    if (token.text == "(" && may_be_macro_of_driver(last_)) stringifies_ = true;
    if (token.text != "(") last_ = token.text;
  }
  void end_text() {
    if (is_in_header_name_) refuse_header_name();
    bodies_.end_text();
  }

  /// Throws NoNormalForm if more than the layout can show.
  bool depends_on_layout() const {
    // In a pragma's string we see no calls of macros, so any word at all may be a piece of these.
    for (const std::string_view word : position_words) {
      if (words_.contains(word) || can_be_joined(word, words_)) throw NoNormalForm(fmt::format("it may use {}", word));
    }
    for (const std::string_view word : other_telling_words) {
      if (words_.contains(word) || pasting_.may_make(word)) throw NoNormalForm(fmt::format("it may use {}", word));
    }
    const EmptyBodies::Dependence bodies = bodies_.dependence(pasting_);
    if (bodies == EmptyBodies::Dependence::line_numbers)
      throw NoNormalForm("a macro or #line may leave a statement without a body");
    return stringifies_ || bodies == EmptyBodies::Dependence::layout;
  }

 private:
  /// `_Pragma` reads a string as tokens, and a macro may take any string there.
  void take_words_in(std::string_view literal) {
    for (size_t at = 0; at < literal.size(); ++at) {
      const std::string_view word = identifier_at(literal, at);
      if (!word.empty()) take_word(word, true);
      at += word.size();
    }
  }

  void take_word(std::string_view word, bool is_in_pragma) {
    // What a pragma does with warnings can be read off it, unless it has passed through a macro.
    if (!is_digit(word[0]) && !(is_in_pragma && word == "diagnostic")) words_.insert(word);
  }

  /// Between angle brackets, each space is part of a file's name.
  void follow_header_name(const SourceToken& token, std::string_view directive) {
    if (is_in_header_name_) {
      if (token.follows_space || token.is_literal()) refuse_header_name();
      is_in_header_name_ = token.text != ">";
    } else if (token.text == "<" && token.place == TokenPlace::directive) {
      is_in_header_name_ =
          last_.starts_with("__has_include") || (last_ == directive && matches_any({"include*", "import"}, directive));
    }
  }
  [[noreturn]] static void refuse_header_name() {
    throw NoNormalForm("it has space or a quote in the name of a header");
  }

  const WordSet macros_;
  EmptyBodies bodies_{macros_};
  Pasting pasting_{macros_};
  WordSet words_;
  /// The latest token that was no opening parenthesis.
  std::string_view last_;
  bool is_in_header_name_ = false;
  bool stringifies_ = false;
};

/// A text may use a macro before we come to its header. This quick look may find too many, which does no harm.
WordSet macros_in(const std::vector<std::string_view>& texts) {
  constexpr std::string_view directive = "define";
  WordSet macros;
  for (const std::string_view text : texts) {
    for (size_t at = 0; (at = text.find('#', at)) != npos;) {
      const std::string_view rest = skip_blanks(text.substr(++at));
      if (rest.starts_with(directive)) macros.insert(identifier_at(skip_blanks(rest.substr(directive.size())), 0));
    }
  }
  return macros;
}

/// With one space wherever there was any, and a line's end only where it ends something.
std::string plain_form(std::string_view text, Survey& survey) {
  std::string form;
  form.reserve(text.size());
  TokenReader tokens(text);
  SourceToken last;
  while (const std::optional<SourceToken> token = tokens.next()) {
    survey.take(*token, tokens.directive());
    if (token->starts_line && (token->is_in_directive() || last.is_in_directive() || last.is_unclosed))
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
    if (token->follows_space) layout += fmt::format_int(token->column).c_str();
    layout += token->follows_space ? ' ' : '.';
  }
  return layout;
}

/// Intel's GPU driver looks for these in the whole text, comments and all.
void check_whole_text(std::string_view text) {
  if (contains(text, "_motion_estimation")) throw NoNormalForm("it names an extension for motion estimation");
  if (contains(text, "kernel void _(){}")) throw NoNormalForm("it asks Intel's driver for a binary in the old format");
}

void check_plain_form(std::string_view form) {
  if (contains(form, "??")) throw NoNormalForm("it may have a trigraph");
  if (contains(form, "<<<<") || contains(form, ">>>>")) throw NoNormalForm("it may have the marks of a conflict");
  constexpr std::string_view pragma = "diagnostic";
  for (size_t at = 0; (at = find_in(form, pragma, at)) != npos; at += pragma.size()) {
    if (!matches_any({"ignored", "push", "pop"}, identifier_at(form, std::min(at + pragma.size() + 1, form.size()))))
      throw NoNormalForm("it may turn further warnings on");
  }
}

}  // namespace

Strings normal_digests(const std::vector<std::string_view>& texts) {
  const auto without_mark = [](std::string_view text) {
    return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  };
  Survey survey(macros_in(texts));
  Strings digests;
  for (const std::string_view text : texts) {
    check_whole_text(text);
    const std::string form = plain_form(without_mark(text), survey);
    check_plain_form(form);
    // Not every driver takes a byte-order mark.
    digests.push_back(digest(form) + (text.starts_with(byte_order_mark) ? "+" : ""));
  }
  if (!survey.depends_on_layout()) return digests;
  for (size_t i = 0; i < texts.size(); ++i) digests[i] += digest(layout_of(without_mark(texts[i])));
  return digests;
}

}  // namespace clkiln
