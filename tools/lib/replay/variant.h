// A capture's program with the user's changes, and building that.
#pragma once

#include "tools/lib/replay/capture.h"

namespace clkiln {

/// Headers that the user's files have come to include since the capture lie here, so deep that `..` stays inside.
inline constexpr const char* folder_of_added_headers = "added/in/in";

struct ChangedArgument {
  uint64_t index = 0;
  /// Of local memory.
  uint64_t size = 0;
  std::string value;
  CLKILN_FIELDS(index, size, value)
};

/// As it stands, it changes nothing.
struct Variant {
  /// The absolute path of a file that takes the place of the kernel's source.
  std::string source;
  /// They follow the captured ones, and a -D replaces any -D of its macro, and any #define in a source.
  std::string options;
  Sizes local;
  Sizes global;
  std::string kernel;
  std::vector<ChangedArgument> arguments;
  /// The folder of a WorkingCopy, whose files take the place of the capture's.
  std::string program;
  /// The kernel's source gets this at its end.
  std::string appendix;
  CLKILN_FIELDS(source, options, local, global, kernel, arguments, program, appendix)

  const std::string& kernel_in(const Capture& capture) const { return kernel.empty() ? capture.kernel : kernel; }
  const ChangedArgument* change_of(size_t index) const;
  uint64_t size_of_local_memory(const Capture& capture, size_t index) const;
};

/// So that a log, Oclgrind and gdb name this file and its lines, unless the code could tell.
std::string with_lines_of_file(const std::string& text, const std::string& path);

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
