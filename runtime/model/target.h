#pragma once

#include <array>

#include "runtime/support/packing.h"

namespace clkiln {

inline constexpr std::array language_options{"-cl-std=CL1.1", "", "-cl-std=CL2.0", "-cl-std=CL3.0"};

struct HardwareFact {
  std::string name;
  uint64_t value = 0;
  CLKILN_FIELDS(name, value)
  bool operator==(const HardwareFact&) const = default;
};

/// What a compiler must be told about a GPU, which need not be there.
struct Target {
  std::string name;
  /// The number that ends the file names of the compiler's libraries. Zero if a driver compiles for it.
  uint32_t compiler_version = 0;
  std::vector<HardwareFact> hardware;
  /// What the driver adds to the options of a step. For IGC, they are those for each of `language_options`.
  Strings internal_options;
  /// The output is to be a zebin, even if that is not the default.
  bool zebin = false;
  CLKILN_FIELDS(name, compiler_version, hardware, internal_options, zebin)
  bool operator==(const Target&) const = default;

  bool needs_driver() const { return compiler_version == 0; }
  /// Zero if it is not known.
  uint64_t fact(std::string_view wanted) const {
    for (const HardwareFact& one : hardware) {
      if (one.name == wanted) return one.value;
    }
    return 0;
  }
};

}  // namespace clkiln
