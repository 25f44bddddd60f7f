// A word that stands in no text can still reach the compiler, if a macro pastes it together.
#pragma once

#include <unordered_set>

#include "runtime/cache/key/normal/tokens.h"

namespace clkiln {

using WordSet = std::unordered_set<std::string_view>;

/// Whether `word` can be written as two or more of `pieces`.
bool can_be_joined(std::string_view word, const WordSet& pieces);
/// Whether the driver's own headers, which we do not see, may define `word` as a macro that takes arguments.
bool may_be_macro_of_driver(std::string_view word);

class Pasting {
 public:
  /// `macros` are the names that any of the texts defines. They and the texts must outlive this object.
  explicit Pasting(const WordSet& macros) : macros_(macros) {}

  /// Takes the tokens of one text after another.
  void take(const SourceToken& token);
  bool may_make(std::string_view word) const;

 private:
  void take_from_code(const SourceToken& token);

  const WordSet& macros_;
  /// The words in the bodies and the arguments of macros. No other gets near a `##`.
  WordSet pieces_;
  /// What stands on the two sides of each `##`. An empty text is a parameter.
  std::set<std::pair<std::string_view, std::string_view>> operands_;
  std::string_view last_;
  std::string_view last_of_code_;
  std::string_view left_operand_;
  /// How many parentheses are open in the call of a macro.
  size_t depth_ = 0;
  bool follows_call_ = false;
  bool follows_paste_ = false;
};

}  // namespace clkiln
