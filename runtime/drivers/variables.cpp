#include "runtime/drivers/variables.h"

#include <algorithm>

#include "runtime/drivers/harmless.h"
#include "runtime/support/files.h"
#include "runtime/support/system.h"

namespace clkiln {
namespace {

bool is_listed(std::span<const Harmless> lists, std::string_view name) {
  return std::ranges::any_of(lists, [&](const Harmless& list) { return matches_any(list.names, name); });
}

bool in_mixed_case(std::string_view name) {
  return !name.empty() && name[0] >= 'A' && name[0] <= 'Z' &&
         std::ranges::any_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
}

}  // namespace

Strings code_variables(const DriverRow& row, const Strings& variables) {
  const bool mixed_case = !row.mixed_case_switch.empty() && !value_in(variables, row.mixed_case_switch).empty();
  Strings chosen;
  for (const std::string& entry : variables) {
    const std::string_view name = variable_name(entry);
    if ((matches_any(row.variables, name) || matches_any(row.option_variables, name) ||
         matches_any(row.dump_variables, name) || (mixed_case && in_mixed_case(name))) &&
        !is_listed(row.harmless_variables, name)) {
      chosen.push_back(entry);
    }
  }
  std::ranges::sort(chosen);
  return chosen;
}

Strings setup_variables(const DriverRow& row, const Strings& variables) {
  Strings chosen = code_variables(row, variables);
  for (const std::string& entry : variables) {
    const std::string_view name = variable_name(entry);
    if (matches_any("HOME XDG_CACHE_HOME TMPDIR PATH LD_LIBRARY_PATH", name) || matches_any(row.gpu_variables, name) ||
        is_listed(row.harmless_variables, name)) {
      chosen.push_back(entry);
    }
  }
  std::ranges::sort(chosen);
  return chosen;
}

bool is_known_variable(const DriverRow& row, const std::string& name, Strings variables) {
  assign(variables, name, "1");
  return !value_in(code_variables(row, variables), name).empty() || is_listed(row.harmless_variables, name) ||
         is_listed(harmless::variables_of_all, name);
}

Strings paths_in(std::string_view list, const std::string& library, const Strings& variables) {
  Strings paths;
  for (std::string path : split(list, " ")) {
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
