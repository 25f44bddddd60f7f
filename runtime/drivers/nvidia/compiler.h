// What NVIDIA's compiler is told. It has two libraries: a front end that makes PTX, and an assembler that makes a cubin
// of that.
#pragma once

#include "runtime/drivers/vendor_compiler.h"
#include "runtime/support/os/libraries.h"

namespace clkiln::nvidia {

extern const VendorCompiler compiler;

/// A target in the terms of this compiler.
struct Setup {
  /// The front end takes each of these as a tag and a value. The first is the architecture, such as 90.
  std::array<uint64_t, 3> properties{};
  /// They follow the options of a source.
  std::string front_end_options;
  /// The assembler's words: those before the options of the step, and those after them.
  std::string assembler_start;
  std::string assembler_end_of_build;
  std::string assembler_end_of_link;
  /// Each kernel's code stays the same when the assembler uses several threads.
  bool may_split = true;
  /// See Libraries::build.
  uint64_t libraries = 0;

  static constexpr uint64_t tag_of_first_property = 3;

  static Setup of(const Target& target);
  Target target() const;
  Strings assembler_words(const Recipe& recipe) const;
};

bool is_ptx(std::string_view bytes);

bool is_name_of_target(std::string_view name);
/// As driver 580 would call the installed libraries. Throws Error for a name such as sm_x, or if they are missing.
Target target_named(const std::string& name);

struct Libraries {
  Library front_end;
  Library assembler;

  /// Where the dynamic linker would find them, or else in the active conda environment. Throws Error if one is missing.
  static Libraries installed();
  /// It tells one release from another.
  uint64_t build() const;
  /// Such as 595.45.04.
  std::string version() const;
};

}  // namespace clkiln::nvidia
