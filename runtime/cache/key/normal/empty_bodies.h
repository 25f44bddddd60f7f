// Clang warns of `if (x);` only where the semicolon stands on the same line, and of a loop's only where the next
// statement is indented further. This finds the places where it may look.
#pragma once

#include <map>
#include <unordered_set>

#include "runtime/cache/key/normal/tokens.h"

namespace clkiln {

class EmptyBodies {
 public:
  /// Takes the tokens of one text after another. The texts must outlive this object.
  void take(const SourceToken& token, std::string_view directive);
  void end_text();

  /// Whether the warning can depend on the lines and columns of tokens.
  bool depend_on_layout() const { return is_written_out_; }
  /// Through a macro or #line, Clang compares the numbers of lines in different places.
  bool depend_on_line_numbers() const;

 private:
  /// Follows the brackets of the code, or of one directive.
  struct Brackets {
    /// For each open parenthesis, the word before it.
    std::vector<std::string_view> callers;
    /// For each open brace, whether it follows `do`.
    std::vector<bool> braces;
    std::string_view last;
    /// The word with which the tokens so far end, with or without its parentheses.
    std::string_view head;
    bool has_closed_do = false;

    void take(std::string_view text);
  };

  void take_semicolon(const Brackets& brackets);
  void end_directive();

  Brackets code_;
  Brackets directive_;
  /// The macro that is being defined, if one is.
  std::string_view macro_;
  /// The heads that a semicolon follows.
  std::unordered_set<std::string_view> statements_;
  /// For each head, the macros that end with it.
  std::multimap<std::string_view, std::string_view> macros_by_head_;
  bool is_written_out_ = false;
  bool is_in_macro_ = false;
  bool has_line_directive_ = false;
};

}  // namespace clkiln
