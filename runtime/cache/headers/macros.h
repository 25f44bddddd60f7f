// Macro expansion for computed header names. Any definition of a macro, or none, may be the one in force.
#pragma once

#include <unordered_map>

#include "runtime/support/text.h"

namespace clkiln {

class Macros {
 public:
  /// `definition` is what follows #define, and must outlive this object.
  void add(std::string_view definition);
  /// Everything that `text` can expand to. Throws Bypass if that depends on a macro that the driver may define, or if
  /// there are too many possibilities.
  Strings expansions(std::string_view text) const;

  using Table = std::unordered_map<std::string_view, std::vector<std::string_view>>;

 private:
  Table definitions_;
};

}  // namespace clkiln
