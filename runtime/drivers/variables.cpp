#include "runtime/drivers/variables.h"

#include <algorithm>

#include "runtime/drivers/driver_list.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/files.h"
#include "runtime/support/os/system.h"

namespace clkiln {
namespace {

bool is_harmless(const EnvironmentRules& rules, std::string_view name) {
  return std::ranges::any_of(rules.harmless_variables, [&](Names group) { return matches_any(group, name); });
}

bool in_mixed_case(std::string_view name) {
  return !name.empty() && name[0] >= 'A' && name[0] <= 'Z' &&
         std::ranges::any_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
}

constexpr Names folder_variables_of_all = {"HOME", "XDG_CACHE_HOME", "TMPDIR", "PATH", "LD_LIBRARY_PATH"};
constexpr std::string_view hash_mark = "salted-hash:";

}  // namespace

Strings code_variables(const EnvironmentRules& rules, const Strings& variables) {
  const bool mixed_case = !rules.mixed_case_switch.empty() && !value_in(variables, rules.mixed_case_switch).empty();
  const auto is_read = [&](std::string_view name) {
    return matches_any(rules.variables, name) || matches_any(rules.option_variables, name) ||
           matches_any(rules.dump_variables, name) || std::ranges::count(rules.proven_variables, name) > 0 ||
           (mixed_case && in_mixed_case(name));
  };
  Strings chosen;
  for (const std::string& entry : variables) {
    const std::string_view name = variable_name(entry);
    if (is_read(name) && !is_harmless(rules, name)) chosen.push_back(entry);
  }
  std::ranges::sort(chosen);
  return chosen;
}

Strings setup_variables(const EnvironmentRules& rules, const Strings& variables) {
  Strings chosen = code_variables(rules, variables);
  for (const std::string& entry : variables) {
    const std::string_view name = variable_name(entry);
    if (matches_any(folder_variables_of_all, name) || matches_any(rules.gpu_variables, name) ||
        is_harmless(rules, name))
      chosen.push_back(entry);
  }
  std::ranges::sort(chosen);
  return chosen;
}

bool is_known_variable(const EnvironmentRules& rules, const std::string& name, Strings variables) {
  assign(variables, name, "1");
  return !value_in(code_variables(rules, variables), name).empty() || is_harmless(rules, name);
}

bool is_named_variable(std::string_view name) {
  const auto has_it = [&](Names list) { return std::ranges::count(list, name) > 0; };
  return has_it(folder_variables_of_all) || std::ranges::any_of(driver_rows(), [&](const DriverRow* row) {
           const EnvironmentRules& rules = row->environment;
           return has_it(rules.variables) || has_it(rules.option_variables) || has_it(rules.dump_variables) ||
                  has_it(rules.gpu_variables) || std::ranges::any_of(rules.harmless_variables, has_it);
         });
}

bool is_hashed_value(std::string_view value) {
  return value.starts_with(hash_mark) && value.size() == hash_mark.size() + 64;
}

std::string storable_value(std::string_view name, const std::string& value, std::string_view salt) {
  if (is_hashed_value(value) || is_named_variable(name)) return value;
  return std::string(hash_mark) + digest(fmt::format("{} {}={}", salt, name, value));
}

Strings storable_variables(Strings variables, std::string_view salt) {
  for (std::string& entry : variables) {
    const std::string name(variable_name(entry));
    entry = name + "=" + storable_value(name, value_in({entry}, name), salt);
  }
  return variables;
}

Strings paths_in(Names list, const std::string& library, const Strings& variables) {
  Strings paths;
  for (std::string path : strings_of(list)) {
    const std::string start = path.substr(0, path.find('/'));
    const std::string value = start == "{folder}"      ? folder_of(library)
                              : start == "{prefix}"    ? folder_of(folder_of(library))
                              : start.starts_with('$') ? value_in(variables, start.substr(1))
                                                       : start;
    if (!value.empty() || start.empty()) paths.push_back(path.replace(0, start.size(), value));
  }
  return paths;
}

}  // namespace clkiln
