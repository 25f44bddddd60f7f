// The one list of the ways in which an application can tell the layer from the bare driver. The tester lets these pass
// and nothing else, and docs/limits.md has each sentence.
#pragma once

#include <span>

#include "runtime/support/text.h"

namespace clkiln {

struct KnownDifference {
  std::string_view sentence;
  /// Takes what may differ out of a line that the player printed.
  std::string (*mask)(std::string line);
};

std::span<const KnownDifference> known_differences();
bool differ_only_as_known(const std::string& bare, const std::string& layered);

}  // namespace clkiln
