// Random sources, folder trees and option strings for the audit.
#pragma once

#include "runtime/model/recipe.h"

namespace clkiln {

struct AuditCase {
  /// How findings speak of it.
  std::string name;
  /// Without a folder, it is built in a new one that holds `files`, and for which `@` stands.
  Recipe recipe;
  /// A text that starts with "-> " makes a symbolic link.
  std::vector<EmbeddedHeader> files;
  CLKILN_FIELDS(name, recipe, files)
};

AuditCase random_audit_case(uint64_t seed);

}  // namespace clkiln
