// Cuts a text into the tokens that a compiler sees, where that is beyond doubt.
#pragma once

#include <optional>
#include <set>

#include "runtime/model/c_text.h"
#include "runtime/support/text.h"

namespace clkiln {

/// A comment or a position could show in the result of a build. The text says how.
class NoNormalForm : public Error {
 public:
  using Error::Error;
};

/// The last three are the parts of a #define.
enum class TokenPlace : uint8_t { code, directive, macro_name, macro_parameters, macro_body };

struct SourceToken {
  /// A word, a literal, or one character of an operator.
  std::string_view text;
  /// A comment and the end of a line count as space.
  bool follows_space = false;
  bool follows_splice = false;
  /// As the preprocessor counts lines, for which a splice or a comment ends none.
  bool starts_line = false;
  /// As an editor counts them.
  bool starts_row = false;
  size_t column = 0;
  TokenPlace place = TokenPlace::code;
  /// It is in a macro's body, and stands for an argument.
  bool is_parameter = false;
  /// It is either half of `##`.
  bool is_paste = false;
  /// It is a literal without its closing quote, as the apostrophe in skipped prose starts one.
  bool is_unclosed = false;

  bool is_in_directive() const { return place != TokenPlace::code; }
  bool is_word() const { return !text.empty() && is_identifier_character(text[0]); }
  bool is_literal() const { return text.starts_with('"') || text.starts_with('\''); }
};

class TokenReader {
 public:
  /// `text` must outlive this object and its tokens.
  explicit TokenReader(std::string_view text);

  /// Throws NoNormalForm where compilers warn about the space between tokens, or may read it in different ways.
  std::optional<SourceToken> next();
  /// The name of the directive that the latest token is in, once that name has come.
  std::string_view directive() const { return directive_; }

 private:
  void skip_space(SourceToken& token);
  void skip_splice(SourceToken& token);
  void skip_line_comment();
  void skip_block_comment(SourceToken& token);
  size_t size_of_literal(SourceToken& token) const;
  size_t size_of_token(SourceToken& token) const;
  TokenPlace place_of(const SourceToken& token) const;
  void follow_directive(SourceToken& token);

  const std::string_view text_;
  size_t at_ = 0;
  size_t start_of_row_ = 0;
  SourceToken last_;
  std::string_view directive_;
  /// Those of the macro that is being defined.
  std::set<std::string_view> parameters_;
};

}  // namespace clkiln
