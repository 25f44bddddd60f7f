// Intel's GPUs by name, and what IGC is told about each.
#pragma once

#include <optional>

#include "runtime/model/recipe.h"
#include "runtime/model/target.h"

namespace clkiln::intel {

/// The GPUs of Intel's driver of 2022. They have a table, since the ocloc of that time makes other code for some.
Strings early_target_names();
/// As that driver describes it to IGC.
std::optional<Target> early_target(std::string_view name);

/// The driver's name for a family of products, or empty for one that is newer than this release.
std::string product_name(uint64_t product);
/// Those of the early targets that have this core.
Strings products_with_core(uint32_t core);
/// Such as 20.1.0.
std::string ip_version_text(uint64_t ip_version);

/// Those that the driver gives IGC for this step.
std::string internal_options_for(const Target& target, const Recipe& recipe);
/// Internal options that the driver gives and ocloc does not.
std::string options_that_ocloc_lacks(const Target& target);

}  // namespace clkiln::intel
