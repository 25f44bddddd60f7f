#include "runtime/drivers/own_files.h"

#include <algorithm>

#include "runtime/support/os/files.h"
#include "runtime/support/os/libraries.h"
#include "runtime/support/os/system.h"

namespace clkiln {

std::string folder_of_own_files(const OwnFiles& rules, const Strings& variables) {
  for (const std::string& place : strings_of(rules.places)) {
    const size_t end = std::min(place.find('/'), place.size());
    const std::string value = value_in(variables, place.substr(1, end - 1));
    if (!value.empty()) return fmt::format("{}{}/{}", value, place.substr(end), rules.folder);
  }
  return {};
}

Strings libraries_with_own_files(const OwnFiles& rules) {
  Strings libraries = loaded_libraries();
  std::erase_if(libraries, [&](const std::string& path) { return !matches_any(rules.libraries, name_of(path)); });
  return libraries;
}

}  // namespace clkiln
