#include "runtime/cache/key/headers/plain_text.h"

#include <algorithm>
#include <cstring>

#include "runtime/cache/key/bypass.h"
#include "runtime/model/c_text.h"

namespace clkiln {
namespace {

std::string without_trigraphs(std::string_view source) {
  constexpr std::string_view from = "=/'()!<>-";
  constexpr std::string_view to = "#\\^[]|{}~";
  std::string text;
  for (size_t at = 0; (at = source.find("??")) != npos;) {
    const size_t which = at + 2 < source.size() ? from.find(source[at + 2]) : npos;
    text.append(source.substr(0, at)) += which == npos ? '?' : to[which];
    source.remove_prefix(at + (which == npos ? 1 : 3));
  }
  return text.append(source);
}

/// In place, like all that follows: for large headers, fresh memory costs more than the work.
std::string without_splices(std::string text) {
  std::string_view rest = text;
  char* written = text.data();
  const auto keep = [&](size_t size) {
    if (written != rest.data()) std::memmove(written, rest.data(), size);
    written += size;
  };
  for (size_t at = 0; (at = rest.find('\\')) != npos;) {
    const size_t end = rest.find_first_not_of(" \t\f\v", at + 1);
    const bool splice = end != npos && is_line_end(rest[end]);
    const bool pair = splice && end + 1 < rest.size() && is_line_end(rest[end + 1]) && rest[end + 1] != rest[end];
    keep(splice ? at : at + 1);
    rest.remove_prefix(splice ? end + (pair ? 2 : 1) : at + 1);
  }
  keep(rest.size());
  text.resize(written - text.data());
  for (size_t at = 0; (at = text.find('\r', at)) != npos;) text[at] = '\n';
  for (size_t at = 0; (at = text.find('\0', at)) != npos;) text[at] = ' ';
  return text;
}

/// What is known of a line from its start so far. Each character is looked at once, however many comments the line has.
class LineSoFar {
 public:
  void take(std::string_view more) {
    for (; !more.empty() && part_ != Part::code; more.remove_prefix(1)) take(more[0]);
  }
  /// Empty if the line is no directive.
  const std::string& directive() const { return name_; }
  bool in_header_name() const { return angle_is_open_ && (name_ == "import" || mentions_a_file_); }

 private:
  enum class Part { indent, percent, marker, name, operand, code };

  void take(char c) {
    if (part_ == Part::indent) {
      const bool space = is_blank(c) || static_cast<unsigned char>(c) >= 0x80;
      part_ = space ? Part::indent : c == '#' ? Part::marker : c == '%' ? Part::percent : Part::code;
    } else if (part_ == Part::percent) {
      part_ = c == ':' ? Part::marker : Part::code;
    } else if (part_ != Part::operand && is_identifier_character(c)) {
      part_ = Part::name;
      if (name_.size() < 32) name_ += c;
    } else if (part_ != Part::marker || !is_blank(c)) {
      part_ = Part::operand;
    }
    if (c == '<' || c == '>') angle_is_open_ = c == '<';
    recent_ = recent_ << 8 | static_cast<unsigned char>(c);
    mentions_a_file_ = mentions_a_file_ || ends_with("include") || ends_with("embed");
  }

  template <size_t Size>
  bool ends_with(const char (&word)[Size]) const {
    static_assert(Size <= sizeof recent_);
    uint64_t wanted = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i + 1 < Size; ++i) wanted = wanted << 8 | static_cast<unsigned char>(word[i]);
    return (recent_ & ((uint64_t{1} << 8 * (Size - 1)) - 1)) == wanted;
  }

  Part part_ = Part::indent;
  std::string name_;
  /// The last eight characters.
  uint64_t recent_ = 0;
  bool angle_is_open_ = false;
  bool mentions_a_file_ = false;
};

/// Takes comments out of spliced text, in place.
class CommentRemover {
 public:
  explicit CommentRemover(std::string& text) : text_(text) {}

  void run() {
    while (read_ < text_.size()) {
      keep(std::strcspn(&text_[read_], "/\"'"));
      const std::string_view rest = std::string_view(text_).substr(read_);
      if (rest.starts_with("//") || rest.starts_with("/*")) {
        drop_comment(rest);
      } else if (!rest.empty()) {
        keep(rest[0] == '/' ? 1 : literal_size(rest));
      }
    }
    text_.resize(written_);
  }

 private:
  void keep(size_t size) {
    std::memmove(&text_[written_], &text_[read_], size);
    if (const void* end = memrchr(&text_[written_], '\n', size)) {
      line_ = {};
      seen_ = static_cast<const char*>(end) + 1 - text_.data();
    }
    written_ += size;
    read_ += size;
  }

  void drop_comment(std::string_view rest) {
    const size_t end = rest[1] == '/' ? rest.find('\n') : rest.find("*/", 2);
    const std::string_view comment = rest.substr(0, rest[1] == '/' || end == npos ? end : end + 2);
    line_.take(std::string_view(text_).substr(seen_, written_ - seen_));
    seen_ = written_;
    if (const std::string& name = line_.directive(); !name.empty()) {
      if (line_.in_header_name()) throw Bypass("has a comment marker inside a header's name");
      // These read their line as it is where they are active, and as code where they are skipped.
      if (contains(comment, "\n") && contains(comment, "#") && matches_any({"error", "warning", "pragma"}, name)) {
        throw Bypass(fmt::format("has a comment that starts on a #{} line", name));
      }
    }
    read_ += comment.size();
    text_[written_++] = ' ';
  }

  /// A literal that is not closed, such as the apostrophe in skipped prose, ends with its line.
  size_t literal_size(std::string_view rest) const {
    size_t end = 1;
    while (end < rest.size() && rest[end] != rest[0] && rest[end] != '\n') end += rest[end] == '\\' ? 2 : 1;
    const std::string_view literal = rest.substr(0, end + 1);
    const char before = written_ > 0 ? text_[written_ - 1] : ' ';
    const bool digit_separator = rest[0] == '\'' && is_identifier_character(before) && contains(literal, "/*");
    if (digit_separator || (rest[0] == '"' && before == 'R' && contains(literal, "("))) {
      throw Bypass("has a literal that C and C++ read differently");
    }
    return literal.size();
  }

  std::string& text_;
  size_t read_ = 0;
  size_t written_ = 0;
  LineSoFar line_;
  /// How much of the written text `line_` has taken.
  size_t seen_ = 0;
};

std::string one_reading(std::string source) {
  std::string text = without_splices(std::move(source));
  CommentRemover(text).run();
  return text;
}

}  // namespace

std::string plain_text(std::string source) {
  std::string replaced = contains(source, "??") ? without_trigraphs(source) : "";
  const bool has_trigraphs = !replaced.empty() && replaced.size() != source.size();
  std::string text = one_reading(std::move(source));
  if (has_trigraphs) text += "\n" + one_reading(std::move(replaced));
  return text;
}

}  // namespace clkiln
