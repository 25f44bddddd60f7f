// Running an application in our place: with our terminal, descriptors and signals.
#pragma once

#include "runtime/support/text.h"

namespace clkiln {

/// Returns the status as `wait` gives it. `variables` are added to our own.
int run_in_foreground(const Strings& arguments, const Strings& variables);

/// Our exit status for that. If a signal ended the application, the same signal ends us.
int end_like(int wait_status);

}  // namespace clkiln
