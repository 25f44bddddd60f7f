// A capture's program with the user's changes, and building that.
#pragma once

#include "tools/lib/replay/capture.h"

namespace clkiln {

/// As it stands, it changes nothing.
struct Variant {
  /// The absolute path of a file that takes the place of the kernel's source.
  std::string source;
  /// They follow the captured ones, and a -D replaces any -D of its macro, and any #define in a source.
  std::string options;
  Sizes local;
  /// The kernel's source gets this at its end.
  std::string appendix;
  CLKILN_FIELDS(source, options, local, appendix)
};

/// Throws Error, naming the file, if a source cannot be read or an option might do more than compile.
Recipe recipe_of(const Capture& capture, const Variant& variant);

/// Its text is the log.
class BuildFailure : public Error {
 public:
  using Error::Error;
};

/// Enters the folder of each step.
OwnedProgram build_steps(const Dispatch& cl, cl_context context, cl_device_id device, const Recipe& recipe);

}  // namespace clkiln
