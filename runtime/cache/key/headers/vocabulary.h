// Which words a compile can come upon, in all the texts that it may read.
#pragma once

#include <map>

#include "runtime/cache/key/headers/scan.h"

namespace clkiln {

class Vocabulary {
 public:
  explicit Vocabulary(std::vector<const Scan*> scans) : scans_(std::move(scans)) {}

  /// Whether `word` is in a text or could be pasted together.
  bool may_use(std::string_view word) const;
  /// Whether `word` could be pasted together from shorter identifiers.
  bool may_paste(std::string_view word) const;
  /// Whether the value of `macro`, which one option defines, can reach nothing but the names of headers.
  bool only_names_headers(std::string_view macro) const;

 private:
  /// Whether a text holds `word` as a whole identifier.
  bool has(std::string_view word) const;

  const std::vector<const Scan*> scans_;
  mutable std::map<std::string, bool, std::less<>> known_;
};

}  // namespace clkiln
