// Writes a recorded build into a folder, so that any machine can repeat it.
#pragma once

#include "tools/lib/inspection/recorded_build.h"

namespace clkiln {

/// A step as it lies in a folder. Its paths start there.
struct StepFiles {
  Step step = Step::build;
  /// Empty for a link.
  std::string source;
  /// Where the paths in its options start.
  std::string folder = ".";
  std::string options;
  std::vector<SpecializationConstant> constants;
  std::vector<StepFiles> inputs;
};

/// Writes the sources and headers of `recipe` and its inputs into `folder`.
StepFiles extract_recipe(const CacheFolder& cache, const Recipe& recipe, const std::string& folder);

/// The same, with a script that builds them.
/// `folder` must be missing or empty, and is so again after an Error. Nothing is written outside it.
void extract_build(const RecordedBuild& build, const std::string& folder);

}  // namespace clkiln
