#pragma once

#include <random>

#include "runtime/support/text.h"

namespace clkiln {

/// Gives the same choices for a seed with every standard library, which std's distributions do not.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  size_t below(size_t limit) { return engine_() % limit; }
  bool chance(size_t percent) { return below(100) < percent; }
  std::string any_of(const Strings& choices) { return choices[below(choices.size())]; }

 private:
  std::mt19937_64 engine_;
};

}  // namespace clkiln
