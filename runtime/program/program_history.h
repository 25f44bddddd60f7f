// The steps that a program has been through, as far as they can show in a later one.
#pragma once

#include "runtime/compiler_interface/build_result.h"

namespace clkiln {

struct PastStep {
  std::shared_ptr<const Recipe> recipe;
  Devices devices;
  bool succeeded = false;
};

struct ProgramHistory {
  /// That of a program which has been through steps that we have not seen.
  static ProgramHistory unknown() { return {.needs_real_program = true}; }

  bool is_empty() const { return !last.recipe && !needs_real_program; }
  /// `recipe` is that of `result`.
  void add(const BuildResult& result, std::shared_ptr<const Recipe> recipe);

  PastStep last;
  Devices built_for;
  /// It has been through something that no twin can stand in for.
  bool needs_real_program = false;
  /// The steps that went to twins, and that the real program has not seen.
  std::vector<PastStep> unseen;
  /// The real program has caught up on these devices with other headers or variables, so that its code for them must
  /// never reach the application.
  DeviceIds with_other_code;
  /// The real program, where the application's handle is that of a link that was loaded.
  SharedProgram relinked;
};

bool is_among(const Devices& some, const Devices& all);

}  // namespace clkiln
