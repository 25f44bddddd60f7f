// What differs between two builds.
#pragma once

#include "tools/lib/inspection/specimen.h"

namespace clkiln {

struct BuildDifference {
  /// One thing, as it is in each. An empty side lacks it.
  struct Row {
    std::string subject;
    std::string first;
    std::string second;
  };

  /// The driver, the device, options, variables and constants.
  std::vector<Row> setup;
  /// A patch from the sources and headers of the first to those of the second, with their own bytes.
  std::string texts;
  /// Whether both come with their sources.
  bool has_sources = false;
  /// The subject is a kernel's name, and the figure's if the row is about one.
  std::vector<Row> kernels;
  /// Nothing if the two have no code that can be compared.
  std::optional<bool> has_same_code;
  /// Those whose code differs, where the binaries keep each kernel apart.
  Strings changed_kernels;
  /// A unified diff of the listings that the kernels have.
  std::string assembly;
};

BuildDifference difference_between(const Specimen& first, const Specimen& second);

}  // namespace clkiln
