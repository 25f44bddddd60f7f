// A captured launch, as its folder holds it (docs/formats.md).
#pragma once

#include "runtime/capture/staged_launch.h"
#include "tools/lib/inspection/extraction.h"
#include "tools/lib/replay/arrays.h"

namespace clkiln {

inline constexpr std::string_view launch_file = "launch.json";

struct CapturedArgument : Argument {
  std::string name;
  /// As it is declared. Empty if the driver does not tell.
  std::string declared_type;
  /// Of a value, or of what a pointer points to. Nothing for a structure.
  std::optional<ElementType> element;
  /// The files of its content.
  std::string before;
  std::string after;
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

  /// Throws Error if it leads out of the folder.
  std::string path_of(const std::string& name) const;
};

void write_launch_file(const Capture& capture);
/// Checks it against itself, but reads no other file. Throws Error, naming the file.
Capture read_capture(const std::string& folder);

/// The content of each argument that has one, and otherwise an empty array.
struct Contents {
  std::vector<TypedArray> before;
  std::vector<TypedArray> after;
};
/// Throws Error, naming the file, if one is damaged or disagrees with another.
Contents read_contents(const Capture& capture);

}  // namespace clkiln
