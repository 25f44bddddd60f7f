// Switching the layer on for every login, and off again.
#pragma once

#include "runtime/support/text.h"

namespace clkiln {

enum class Scope { user, system };

// Both return a line for each file, which says what was done to it. If one of the files cannot be changed, they
// throw Error and change none.

Strings enable_layer(Scope scope);
/// Also takes out what another installation of clkiln has written.
Strings disable_layer(Scope scope);
/// Whether a login with this shell reads any of the files.
bool reaches_shell(const std::string& name);

}  // namespace clkiln
