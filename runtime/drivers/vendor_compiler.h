// A driver's compiler that can be called without the driver. This is all that an application's process knows of one;
// only the worker loads it.
#pragma once

#include "runtime/model/recipe.h"
#include "runtime/model/target.h"
#include "runtime/support/opencl.h"
#include "runtime/support/settings.h"

namespace clkiln {

struct VendorCompiler {
  std::string_view name;
  /// The value of the setting `compiler` that insists on it, and the word for that.
  CompilerChoice choice;
  std::string_view choice_word;
  /// What it compiles for.
  std::string_view device_kind;
  /// A pattern for those of the driver's variables that it reads itself.
  std::string_view variables;
  /// A program that failed has answers that only the driver can give, so that compiles it again for an application.
  bool driver_repeats_failures = false;
  /// The driver's binary is not yet machine code, and only this compiler gives us that.
  bool adds_machine_code = false;

  /// What its probe does not cover in `recipe`. Empty if it covers all.
  std::string (*beyond_the_probe)(const Recipe& recipe);
  /// Equal for steps that one process can compile after each other.
  std::string (*kind_of_process)(const Target& target, const Recipe& recipe);
  /// Their names or paths. Throws Error if they are missing.
  Strings (*libraries)(const Target& target);
  /// A target may come from anywhere. Throws Error if its options could do more than select code.
  void (*check_is_plain)(const Target& target);
  /// The code in `binary` that it can compile as IL. Empty if there is none.
  std::string (*intermediate_in)(std::string_view binary);
  /// The name that `--target` has for `device`. Null if only a probe can tell.
  std::string (*name_of_target)(const Dispatch& cl, cl_device_id device) = nullptr;
};

}  // namespace clkiln
