// Finding the GPUs that the vendors' installed compilers know.
#pragma once

#include "runtime/model/target.h"
#include "runtime/support/settings.h"

namespace clkiln {

/// What `name` stands for: a product, a device id or an IP version is one target, and a family or a range is several.
/// Throws Error, listing the known names or naming the package that is missing.
std::vector<Target> find_targets(const Settings& settings, const std::string& name);
/// Intel's.
Strings known_target_names(const Settings& settings);
/// Empty without its libraries.
std::string version_of_nvidias_compiler();
bool is_for_igc(const Target& target);
bool is_same_chip(const Target& one, const Target& other);

/// Several targets' binaries as one, from which the driver takes its own.
std::string archive_of(const std::vector<std::pair<Target, std::string>>& binaries);

// What the helper is asked, and what it answers.

struct OclocRequest {
  std::string library;
  std::string name;
  CLKILN_FIELDS(library, name)
};

struct OclocReply {
  static constexpr std::string_view kind = "OCLO";
  /// The year, such as 26.
  uint32_t release = 0;
  Strings names;
  std::vector<Target> targets;
  std::string trouble;
  CLKILN_FIELDS(release, names, targets, trouble)
};

}  // namespace clkiln
