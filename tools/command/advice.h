// The one change that would have shortened a run the most.
#pragma once

#include "runtime/cache/journal/journal.h"

namespace clkiln {

struct Advice {
  /// What the run has spent on the cause.
  Duration cost{};
  std::string text;
};

/// Nothing if no known cause has cost a noticeable time. `journal` has the runs before it too, oldest first.
std::optional<Advice> advice_for(const std::vector<Event>& run, const std::vector<Event>& journal);

}  // namespace clkiln
