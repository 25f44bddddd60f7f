// Choosing what goes into a bundle. That starts from uses, so each application's part holds only what is its own.
#pragma once

#include "tools/lib/transfer/transfer.h"

namespace clkiln {

/// Gives `sink` all that `filter` takes. See export_bundle.
Tally export_members(const CacheFolder& cache, const ExportFilter& filter, const MemberSink& sink);

}  // namespace clkiln
