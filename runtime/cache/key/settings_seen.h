// A driver may read a variable or a config file only once, at a moment that we cannot see. Once they have changed
// between two of its builds, nobody can tell which values count.
#pragma once

#include <optional>

#include "runtime/drivers/driver_row.h"

namespace clkiln {

class SettingsSeen {
 public:
  /// Takes the code variables of one more build, and a hash of the config files. Returns whether those count in it.
  bool add(const EnvironmentRules& rules, const Strings& variables, const std::string& files);

 private:
  std::optional<std::string> read_once_;
  bool has_changed_ = false;
  /// `NAME=value` strings, for a driver that keeps the first value that it finds.
  Strings first_values_;
};

}  // namespace clkiln
