// Which of the environment's variables matter to a driver, by its row.
#pragma once

#include "runtime/drivers/driver_row.h"
#include "runtime/support/text.h"

namespace clkiln {

/// The `NAME=value` strings among `variables` that can change this driver's code, sorted.
Strings code_variables(const EnvironmentRules& rules, const Strings& variables);
/// Those that another process needs in order to be set up the same way.
Strings setup_variables(const EnvironmentRules& rules, const Strings& variables);
/// Whether the key holds this variable, or it is listed as harmless, in a process with `variables`.
bool is_known_variable(const EnvironmentRules& rules, const std::string& name, Strings variables);

/// Whether a row has this very name. A variable that only fits a pattern may be anybody's, and hold a password.
bool is_named_variable(std::string_view name);
/// What may be stored of a value: itself if the variable is named, and otherwise a hash of it and of `salt`.
std::string storable_value(std::string_view name, const std::string& value, std::string_view salt);
bool is_hashed_value(std::string_view value);
/// storable_value for `NAME=value` strings.
Strings storable_variables(Strings variables, std::string_view salt);

/// The paths in one of a row's lists, for the driver at `library`. Those whose variable is not set are left out.
Strings paths_in(Names list, const std::string& library, const Strings& variables);

}  // namespace clkiln
