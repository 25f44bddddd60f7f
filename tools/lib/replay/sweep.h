// The variants of `replay --sweep`.
#pragma once

#include "tools/lib/replay/experiment.h"

namespace clkiln {

/// Each axis is `NAME=VALUE,VALUE…`, where NAME is a macro, `options` or `local`, and `1..4` stands for four values.
/// `local` is a work-group size such as 16x8, whose parts may be macros of the axes, or empty. Each trial starts from
/// `base`. Throws Error.
std::vector<Trial> trials_of_grid(const Variant& base, const std::string& local, const Strings& axes,
                                  size_t dimensions);

}  // namespace clkiln
