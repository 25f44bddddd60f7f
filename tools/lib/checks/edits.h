// Random edits of a program for the differential tester: harmless ones, and ones that only look so.
#pragma once

#include <array>
#include <map>

#include "runtime/drivers/driver_row.h"
#include "tools/lib/checks/script.h"

namespace clkiln {

struct ProgramTexts {
  std::string source;
  /// By their names.
  std::map<std::string, std::string> headers;
  Strings options;
};

/// The source in `path`, with the headers that it includes from its own folder.
ProgramTexts texts_of_file(const std::string& path);

struct EditPlan {
  /// For each case.
  size_t edits = 3;
  /// The cases take these in turn. Without any, they edit a kernel of ours that may hold a trap.
  std::vector<ProgramTexts> programs;
};

/// The calls of a first process, which builds a program, and of a second, which builds edits of that.
std::array<Script, 2> calls_with_edits(uint64_t seed, const EditPlan& plan, const DriverRow& row);

}  // namespace clkiln
