// The variants that `replay` is asked for.
#pragma once

#include "tools/lib/replay/experiment.h"

namespace clkiln {

struct Grid {
  Variant base;
  /// Each is `NAME=VALUE,VALUE…`, where NAME is a macro, `options`, `kernel`, `local` or `global`, and `1..4` stands
  /// for four values.
  Strings axes;
  /// The rest are expressions. The parts of a size have commas or an x between them.
  std::string local;
  std::string global;
  /// Each is `NAME=EXPRESSION`.
  Strings arguments;
  Strings conditions;
};

struct GridTrials {
  /// One for which an expression has no value is refused already.
  std::vector<Trial> trials;
  size_t ruled_out = 0;
};

/// Throws Error.
GridTrials trials_of_grid(const Grid& grid, const Capture& capture);

/// Of the argument with this name or number.
std::optional<size_t> index_of_argument(const Capture& capture, const std::string& name);

}  // namespace clkiln
