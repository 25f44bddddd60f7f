#pragma once

#include "tools/command/counters.h"

namespace clkiln {

/// What `stats --json` holds, in the text format of Prometheus.
std::string prometheus_text(const Json& stats);

}  // namespace clkiln
