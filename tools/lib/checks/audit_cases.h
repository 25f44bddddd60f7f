// Random sources, folder trees and option strings for the audit.
#pragma once

#include "runtime/drivers/driver_row.h"
#include "runtime/model/recipe.h"

namespace clkiln {

struct AuditCase {
  /// How findings speak of it.
  std::string name;
  /// Without a folder, it is built in a new one that holds `files`, and for which `@` stands.
  Recipe recipe;
  /// A text that starts with "-> " makes a symbolic link.
  std::vector<EmbeddedHeader> files;
  /// Names of variables that are set from this case on, and that its compile is then to read.
  Strings reread_variables;
  /// Its kernel `k` is then launched, with a buffer of one float.
  bool is_launched = false;
  CLKILN_FIELDS(name, recipe, files, reread_variables, is_launched)
};

AuditCase random_audit_case(uint64_t seed);

/// A config file that pulls in another, which pulls in a header, for the file at `path`. Each is a name and a text.
std::vector<EmbeddedHeader> nested_config_files(const std::string& path);
/// For what chance seldom brings: config files, programs that are run for IL, a launch, and variables that are read
/// only once.
std::vector<AuditCase> fixed_audit_cases(const DriverRow& row);

}  // namespace clkiln
