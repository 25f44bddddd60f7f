// Where a context is costly, a replay has one worker. The variants are then built for it beforehand, with none.
#pragma once

#include "tools/lib/replay/experiment.h"

namespace clkiln {

/// Leaves entries in the cache. A variant that gets none is built by the replay's worker, which also tells why it
/// fails.
void build_variants_ahead(const Settings& settings, const Experiment& experiment, const std::vector<Trial>& trials);

}  // namespace clkiln
