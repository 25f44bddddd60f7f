// Arithmetic over the macros of a sweep. It has the operators of C, but `/` does not round.
#pragma once

#include <map>

#include "runtime/support/text.h"

namespace clkiln {

/// The text that each name stands for, which may use further names.
using Meanings = std::map<std::string, std::string>;

/// The expression is well formed, but has no value that fits with these meanings.
class NoValue : public Error {
 public:
  using Error::Error;
};

/// One for each part between commas. Throws Error, or NoValue after a division by zero.
std::vector<double> values_of(const std::string& expression, const Meanings& meanings);

}  // namespace clkiln
