#include "runtime/cache/key/settings_seen.h"

#include <algorithm>

#include "runtime/support/os/system.h"

namespace clkiln {

bool SettingsSeen::add(const EnvironmentRules& rules, const Strings& variables, const std::string& files) {
  std::string read_once = files;
  for (const std::string& entry : variables) {
    const std::string_view name = variable_name(entry);
    if (!matches_any(rules.reread_variables, name))
      read_once += entry + '\0';
    else if (rules.keeps_first_values && std::ranges::count(first_values_, name, variable_name) == 0)
      first_values_.push_back(entry);
  }
  if (!read_once_) read_once_ = read_once;
  if (read_once_ != read_once) has_changed_ = true;
  const auto is_still_set = [&](const std::string& entry) { return std::ranges::count(variables, entry) > 0; };
  return !has_changed_ && std::ranges::all_of(first_values_, is_still_set);
}

}  // namespace clkiln
