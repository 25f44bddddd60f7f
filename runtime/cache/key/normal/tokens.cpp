#include "runtime/cache/key/normal/tokens.h"

#include <algorithm>

namespace clkiln {
namespace {

/// That of the backslash and line end at the start of `text`. Zero if there is none.
size_t size_of_splice(std::string_view text) {
  if (text.starts_with("\\\n")) return 2;
  return text.starts_with("\\\r\n") ? 3 : 0;
}

bool ends_in_backslash(std::string_view line) {
  const size_t last = line.find_last_not_of(" \t\f\v\r");
  return last != npos && line[last] == '\\';
}

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

}  // namespace

TokenReader::TokenReader(std::string_view text) : text_(text) {
  for (size_t at = 0; (at = text.find('\r', at)) != npos; ++at) {
    if (text.substr(at, 2) != "\r\n") throw NoNormalForm("it has a carriage return without a line feed");
  }
  if (contains(text, "?\?/")) throw NoNormalForm("it has a trigraph");
  if (contains(text, std::string_view("\0", 1))) throw NoNormalForm("it has a NUL byte");
}

void TokenReader::skip_splice(SourceToken& token) {
  const size_t size = size_of_splice(text_.substr(at_));
  if (size == 0 || at_ + size == text_.size()) throw NoNormalForm("it has a backslash that joins no two lines");
  at_ += size;
  start_of_row_ = at_;
  token.starts_row = true;
  token.follows_splice = true;
  if (token.follows_space || last_.text.empty()) return;
  const bool joins_word = is_identifier_character(last_.text.back()) && !contains(" \t\r\n", text_.substr(at_, 1));
  if (joins_word || contains("/%?#", last_.text)) throw NoNormalForm("it has a splice inside a token");
}

void TokenReader::skip_line_comment() {
  const std::string_view comment = text_.substr(at_, text_.find('\n', at_) - at_);
  if (ends_in_backslash(comment)) throw NoNormalForm("it has a comment that ends in a backslash");
  at_ += comment.size();
}

void TokenReader::skip_block_comment(SourceToken& token) {
  const size_t end = text_.find("*/", at_ + 2);
  if (end == npos) throw NoNormalForm("it has a comment that does not close");
  const std::string_view inside = text_.substr(at_ + 2, end - at_ - 2);
  if (contains(inside, "/*")) throw NoNormalForm("it has a comment that starts inside another");
  for (size_t row_end = 0; (row_end = inside.find('\n', row_end)) != npos; ++row_end) {
    // These read their line as it is where they are active, and as code where they are skipped.
    if (!token.starts_line && matches_any({"error", "warning", "pragma"}, directive_))
      throw NoNormalForm(fmt::format("it has a comment that starts on a #{} line", directive_));
    const bool may_close = inside.substr(row_end + 1).starts_with('/') && ends_in_backslash(inside.substr(0, row_end));
    if (may_close) throw NoNormalForm("it has a splice that may close a comment");
    start_of_row_ = at_ + 2 + row_end + 1;
    token.starts_row = true;
  }
  at_ = end + 2;
}

void TokenReader::skip_space(SourceToken& token) {
  while (at_ < text_.size()) {
    const char c = text_[at_];
    if (c == '\\') {
      skip_splice(token);
      continue;
    }
    if (c == ' ' || c == '\t' || c == '\r') {
      ++at_;
    } else if (c == '\n') {
      start_of_row_ = ++at_;
      token.starts_line = true;
      token.starts_row = true;
    } else if (c == '/' && text_.substr(at_, 2) == "//") {
      skip_line_comment();
    } else if (c == '/' && text_.substr(at_, 2) == "/*") {
      skip_block_comment(token);
    } else {
      return;
    }
    token.follows_space = true;
  }
}

size_t TokenReader::size_of_literal(SourceToken& token) const {
  const std::string_view rest = text_.substr(at_);
  const std::string_view prefix = token.follows_space ? "" : last_.text;
  if (!prefix.empty() && (rest[0] == '"' ? prefix.ends_with('R') : is_digit(prefix[0])))
    throw NoNormalForm("it has a literal that C and C++ read differently");
  size_t end = 1;
  while (end < rest.size() && rest[end] != rest[0] && !is_line_end(rest[end])) {
    const bool escapes = rest[end] == '\\' && end + 1 < rest.size() && !is_line_end(rest[end + 1]);
    end += escapes ? 2 : 1;
  }
  token.is_unclosed = end >= rest.size() || rest[end] != rest[0];
  if (token.is_unclosed && ends_in_backslash(rest.substr(0, end))) throw NoNormalForm("it has a splice in a literal");
  return token.is_unclosed ? end : end + 1;
}

size_t TokenReader::size_of_token(SourceToken& token) const {
  const char c = text_[at_];
  if (c == '"' || c == '\'') return size_of_literal(token);
  const std::string_view word = identifier_at(text_, at_);
  // Clang takes some of these for space.
  if (c == '\f' || c == '\v' || !std::ranges::all_of(word, is_ascii))
    throw NoNormalForm("it has an unusual character outside comments and literals");
  return std::max<size_t>(word.size(), 1);
}

TokenPlace TokenReader::place_of(const SourceToken& token) const {
  if (token.starts_line) return token.text == "#" ? TokenPlace::directive : TokenPlace::code;
  if (last_.place == TokenPlace::macro_name)
    return token.text == "(" && !token.follows_space ? TokenPlace::macro_parameters : TokenPlace::macro_body;
  if (last_.place == TokenPlace::macro_parameters && last_.text == ")") return TokenPlace::macro_body;
  return last_.place == TokenPlace::directive && directive_ == "define" ? TokenPlace::macro_name : last_.place;
}

void TokenReader::follow_directive(SourceToken& token) {
  token.place = place_of(token);
  if (token.starts_line)
    directive_ = {};
  else if (token.place == TokenPlace::directive && directive_.empty())
    directive_ = token.text;
  if (token.place == TokenPlace::macro_name) parameters_.clear();
  if (token.place == TokenPlace::macro_parameters && token.is_word()) parameters_.insert(token.text);
  if (token.place != TokenPlace::macro_body) return;
  token.is_parameter = parameters_.contains(token.text) || token.text.starts_with("__VA_");
  const bool is_second_half = last_.is_paste && !token.follows_space;
  token.is_paste = token.text == "#" && (is_second_half || text_.substr(at_, 2) == "##");
}

std::optional<SourceToken> TokenReader::next() {
  SourceToken token{.follows_space = at_ == 0, .starts_line = at_ == 0, .starts_row = at_ == 0};
  skip_space(token);
  if (at_ == text_.size()) return std::nullopt;
  token.column = at_ - start_of_row_;
  token.text = text_.substr(at_, size_of_token(token));
  if (token.text == "%" && text_.substr(at_, 2) == "%:") throw NoNormalForm("it has a digraph for #");
  follow_directive(token);
  at_ += token.text.size();
  last_ = token;
  return token;
}

}  // namespace clkiln
