// How the worker tells `clkiln verify --rebuild` what became of an entry.
#pragma once

namespace clkiln {

/// Its exit statuses, besides 0 for an equal result. It gives the reason in the file that it is told to.
inline constexpr int rebuilding_skipped = 4;
inline constexpr int rebuilding_differs = 5;

}  // namespace clkiln
