// Has each vendor's disassembler read its code, and brings what they print into one shape.
#pragma once

#include "tools/lib/binaries/code.h"

namespace clkiln {

struct SourcePlace {
  std::string file;
  /// Zero if it is not known.
  uint64_t line = 0;
  bool operator==(const SourcePlace&) const = default;
};

struct AssemblyLine {
  std::string text;
  SourcePlace place;
};

struct Function {
  /// By which other functions mention it.
  std::string name;
  std::vector<AssemblyLine> lines;
  /// The kernel that starts in it, if that has another name.
  std::string kernel;
};
using Functions = std::vector<Function>;

/// Throws MissingTool, or Error if the tool cannot read the code.
Functions disassemble(const Code& code);
Functions disassemble_intel_gpu(const Code& code);

}  // namespace clkiln
