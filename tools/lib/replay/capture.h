// A captured launch, as its folder holds it (docs/formats.md).
#pragma once

#include "instruments/capture/staged_launch.h"
#include "tools/lib/inspection/extraction.h"
#include "tools/lib/replay/comparing.h"

namespace clkiln {

inline constexpr std::string_view launch_file = "launch.json";

struct CapturedArgument : Argument {
  std::string name;
  /// As it is declared. Empty if the driver does not tell.
  std::string declared_type;
  /// Such as `global const`, or `read_only` for an image.
  std::string qualifiers;
  /// Of a value, or of what a pointer points to. Nothing for a structure.
  std::optional<ElementType> element;
  /// The files of its content.
  std::string before;
  std::string after;
  OutputRule rule;

  bool is_read_only() const { return matches_any({"*const*", "read_only"}, qualifiers); }
  bool has_fourths() const { return element && element->components == 3; }
};

/// A stretch of a captured text that came from a file of the user's. CRLF counts as one byte.
struct TreePart {
  /// Its path within the tree, and the digest of its text.
  std::string file;
  std::string digest;
  uint64_t offset = 0;
  uint64_t size = 0;
  /// Shell patterns for the lines of the file that the application leaves out.
  Strings left_out;
};

/// A source or a header of the capture's.
struct TreeText {
  std::string name;
  uint64_t size = 0;
  /// In their order.
  std::vector<TreePart> parts;
};

struct Capture {
  /// Absolute. The other paths start here.
  std::string folder;
  std::string application;
  std::string device;
  std::string driver;
  std::string kernel;
  StepFiles program;
  LaunchShape shape;
  std::vector<CapturedArgument> arguments;
  bool has_program_variables = false;
  /// The driver's that shaped the code, as NAME=value.
  Strings variables;
  /// The way to the user's source tree. Empty if none was named.
  std::string tree;
  std::vector<TreeText> texts_from_tree;

  /// Throws Error if it leads out of the folder.
  std::string path_of(const std::string& name) const;
  /// Of the kernel itself.
  size_t count_of_arguments() const;
  /// The names of its steps' sources, and those of all files that its program may read.
  Strings sources() const;
  Strings program_files() const;
};

void write_launch_file(const Capture& capture);
/// Checks it against itself, but reads no other file. Throws Error, naming the file.
Capture read_capture(const std::string& folder);

/// The folders of all captures in and below `folder`, sorted.
Strings captures_below(const std::string& folder);

}  // namespace clkiln
