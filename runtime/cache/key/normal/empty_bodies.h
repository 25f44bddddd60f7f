// Clang warns of `if (x);` only where the semicolon stands on the same line, and of a loop's only where the next
// statement is indented further. This finds the places where it may look, however macros bring the two together.
#pragma once

#include "runtime/cache/key/normal/pasting.h"

namespace clkiln {

class EmptyBodies {
 public:
  enum class Dependence : uint8_t {
    none,
    /// The line breaks and the columns of tokens count.
    layout,
    /// Clang may compare the numbers of lines in different places.
    line_numbers
  };

  /// `macros` are the names that any of the texts defines. They and the texts must outlive this object.
  explicit EmptyBodies(const WordSet& macros) : macros_(macros) {}

  /// Takes the tokens of one text after another. Throws NoNormalForm where it cannot tell where a condition ends.
  void take(const SourceToken& token, std::string_view directive);
  void end_text();

  /// What the warning can depend on.
  Dependence dependence(const Pasting& pasting) const;

 private:
  /// The keywords and macros with which some tokens end, each without its parentheses. Of `f(); if (a) LOG(b)` that is
  /// `if LOG`, which is an `if` without a body wherever `LOG` expands to nothing.
  struct Tail {
    std::vector<std::string_view> words;
    /// Nothing stands before them in their macro, argument or branch, so what does is not known here.
    bool is_whole = false;

    bool tells_nothing() const { return words.empty() && !is_whole; }
  };
  struct Parenthesis {
    Tail before;
    bool may_hold_arguments = false;
  };
  /// The code, or the body of one macro.
  struct Stream {
    Tail tail;
    /// What the tail was before the latest word that is neither keyword nor macro.
    Tail before_plain_word;
    std::vector<Parenthesis> parentheses;
    /// For each open brace, whether it follows `do`.
    std::vector<bool> braces;
    SourceToken last;
    bool has_closed_do = false;

    bool awaits_condition() const;
    bool is_in_condition() const;
    bool is_in_argument() const;
    void open_parenthesis();
    void close_parenthesis();
    void drop_last_word();
    void follow_braces(char next);
  };
  class Expansions;

  void take_token(Stream& stream, const SourceToken& token);
  void take_word(Stream& stream, const SourceToken& token) const;
  void end_argument(Stream& stream);
  void end_macro();
  void take_directive(std::string_view name);
  void leave_text();

  const WordSet& macros_;
  Stream code_;
  Stream body_;
  /// The macro that is being defined, if one is.
  std::string_view macro_;
  /// How each macro ends, and each argument of one.
  std::vector<std::pair<std::string_view, Tail>> endings_;
  /// What a semicolon follows in the code.
  std::vector<Tail> near_semicolons_;
  /// What one follows in a macro, or may follow in another file.
  std::vector<Tail> far_semicolons_;
  bool has_branch_in_condition_ = false;
  bool has_line_directive_ = false;
};

}  // namespace clkiln
