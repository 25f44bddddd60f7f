// Running the vendors' disassemblers, and the like.
#pragma once

#include "runtime/support/os/files.h"

namespace clkiln {

/// A program is not installed.
class MissingTool : public Error {
 public:
  using Error::Error;
};

/// The installed versions of `name`, also those called `name-VERSION`: first those in PATH, the plain one before the
/// newest, and then those in `more_folders`. Throws MissingTool, naming `package`, if there is none.
Strings versions_of_tool(const std::string& name, std::string_view package, std::string_view more_folders = {});

/// Gives a tool files to read and a folder to write in.
class ToolRun {
 public:
  /// Returns the path of a file with these bytes.
  std::string file(const std::string& name, std::string_view bytes) const;
  const std::string& folder() const { return folder_.path(); }
  /// What it prints. Throws Error, with one line of its complaint, if its status is above `worst_status`.
  std::string output_of(const Strings& arguments, int worst_status = 0) const;

 private:
  const TemporaryFolder folder_;
};

}  // namespace clkiln
