// Where a context is costly, a replay has one worker. Others then build the variants for it, with no context.
#pragma once

#include <thread>

#include "tools/lib/replay/experiment.h"

namespace clkiln {

/// They leave entries in the cache, until they are done or the thread is stopped. A variant that has none is built by
/// the replay's worker, which also tells why it fails.
std::jthread build_variants_ahead(const Settings& settings, const Experiment::Setup& experiment,
                                  const std::vector<Trial>& trials);

}  // namespace clkiln
