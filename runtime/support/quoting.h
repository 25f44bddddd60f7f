// Quotes in build options.
#pragma once

#include <string_view>
#include <utility>

#include "runtime/support/text.h"

namespace clkiln {

/// Follows a word character by character, and knows which of them are quoting and which are content.
class Quoting {
 public:
  bool is_content(std::string_view text, size_t at) {
    const char c = text[at];
    if (std::exchange(escaped_, false)) return true;
    escaped_ = c == '\\' && quote_ != '\'' && at + 1 < text.size() && contains("\"' \\", text.substr(at + 1, 1));
    if (escaped_) return false;
    if (quote_ != '\0' ? c != quote_ : c != '"' && c != '\'') return true;
    quote_ = quote_ != '\0' ? '\0' : c;
    return false;
  }
  bool open() const { return escaped_ || quote_ != '\0'; }

 private:
  char quote_ = '\0';
  bool escaped_ = false;
};

inline bool has_unbalanced_quote(std::string_view text) {
  Quoting quoting;
  for (size_t at = 0; at < text.size(); ++at) quoting.is_content(text, at);
  return quoting.open();
}

}  // namespace clkiln
