// Macro expansion for computed header names. Any definition of a macro, or none, may be the one in force.
#pragma once

#include <set>
#include <unordered_map>

#include "runtime/support/text.h"

namespace clkiln {

class Macros {
 public:
  /// A driver with a `builtin_prefix` defines each built-in function's name as a macro that puts this before it.
  explicit Macros(std::string_view builtin_prefix) : builtin_prefix_(builtin_prefix) {}

  /// `definition` is what follows #define, and must outlive this object.
  void add(std::string_view definition);
  /// Whether a text, an option or the driver may define `name`.
  bool may_define(std::string_view name) const;
  /// Everything that `text` can expand to. Throws Bypass if that depends on a macro that the driver may define, or if
  /// there are too many possibilities.
  Strings expansions(std::string_view text);

  /// All expansions share one budget, so that their time grows no faster than the source does.
  void allow(size_t work) { budget_ += work; }
  /// Throws Bypass if the budget is used up.
  void spend(size_t work);

 private:
  class Expander;
  /// Null if there are none.
  const std::vector<std::string_view>* definitions_of(const std::string& name);

  const std::string_view builtin_prefix_;
  std::unordered_map<std::string_view, std::vector<std::string_view>> definitions_;
  /// The definitions that rename built-in functions.
  std::set<std::string> renamings_;
  size_t budget_ = 4'000'000;
};

bool driver_may_define(std::string_view name);

}  // namespace clkiln
