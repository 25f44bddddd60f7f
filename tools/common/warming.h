// How the worker tells `clkiln warm` what became of a recipe.
#pragma once

namespace clkiln {

/// Its exit status, besides 0 for built on some device.
inline constexpr int warming_skipped = 4;
/// Added to the path of the recipe's file, for a file that gives the reasons.
inline constexpr const char* warming_note_ending = ".note";

}  // namespace clkiln
