// Running an application in our place: with our terminal, descriptors and signals.
#pragma once

#include "runtime/support/text.h"

namespace clkiln {

struct Exit {
  int status = 0;
  /// The one that ended the application, or zero.
  int signal = 0;
};

/// `variables` are added to our own.
Exit run_in_foreground(const Strings& arguments, const Strings& variables);

/// Our exit status for that. If a signal ended the application, the same signal ends us.
int end_like(const Exit& exit);

}  // namespace clkiln
