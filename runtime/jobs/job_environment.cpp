#include "runtime/jobs/job_environment.h"

#include <algorithm>

#include "runtime/cache/worker_process.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/system.h"
#include "runtime/support/own_variables.h"

namespace clkiln {

const DriverRow& driver_row_of(const Environment& environment) {
  const DriverRow* row = find_driver_row(environment.driver_library);
  return row != nullptr ? *row : unknown_driver_row();
}

Environment storable(Environment environment) {
  if (environment.driver_library.empty()) return environment;
  for (Strings* list : {&environment.variables_at_start, &environment.variables})
    *list = storable_variables(std::move(*list), environment.driver_library);
  return environment;
}

std::optional<Environment> with_values_from(const Strings& own, Environment stored) {
  for (Strings* list : {&stored.variables_at_start, &stored.variables}) {
    for (std::string& entry : *list) {
      if (!is_hashed_value(value_in({entry}, variable_name(entry)))) continue;
      const auto ours = std::ranges::find(own, variable_name(entry), variable_name);
      if (ours == own.end() || storable_variables({*ours}, stored.driver_library) != Strings{entry})
        return std::nullopt;
      entry = *ours;
    }
  }
  return stored;
}

std::string unstored_values_of(const Environment& environment) {
  Strings variables = storable(environment).variables;
  std::erase_if(variables, [](const std::string& entry) { return is_named_variable(variable_name(entry)); });
  return variables.empty() ? "" : digest(join(variables, " "));
}

Strings variables_for(const Environment& environment, const Strings& inherited) {
  if (environment.driver_library.empty()) {
    Strings variables = inherited;
    assign_all(variables, environment.variables);
    return variables;
  }
  // Those that change code are as they were when the driver started, and the rest as they were at the build.
  Strings variables = environment.variables;
  for (const std::string& entry : code_variables(driver_row_of(environment).environment, variables))
    std::erase(variables, entry);
  std::ranges::copy(code_variables(driver_row_of(environment).environment, environment.variables_at_start),
                    std::back_inserter(variables));
  std::ranges::copy_if(inherited, std::back_inserter(variables), [](const std::string& entry) {
    return matches_any(
        {"CLKILN_*", "AWS_*", "ACTIONS_ID_TOKEN_*", "*_proxy", "*_PROXY", "SSL_CERT_FILE", "*SAN_OPTIONS"},
        variable_name(entry));
  });
  select_driver(variables, environment.driver_library);
  assign(variables, loader_variable, environment.loader);
  return variables;
}

void enter_variables_of_build(const Environment& wanted) {
  const DriverRow& row = driver_row_of(wanted);
  for (const std::string& entry : code_variables(row.environment, environment())) remove_variable(variable_name(entry));
  for (const std::string& entry : code_variables(row.environment, wanted.variables)) put_variable(entry);
}

Command worker_for(const Environment& environment, const Strings& inherited) {
  return {{worker_path(), "jobs"}, variables_for(environment, inherited)};
}

}  // namespace clkiln
