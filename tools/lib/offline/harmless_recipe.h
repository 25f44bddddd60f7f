#pragma once

#include "runtime/model/recipe.h"

namespace clkiln {

/// A recipe may come from anywhere. What is left of it after this can only be compiled. Throws Bypass.
void make_harmless(Recipe& recipe);

}  // namespace clkiln
