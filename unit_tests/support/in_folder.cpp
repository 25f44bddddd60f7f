#include "unit_tests/support/in_folder.h"

#include "runtime/support/os/system.h"

namespace clkiln {

InFolder::InFolder() { EXPECT_EQ(chdir(folder_.path().c_str()), 0); }

InFolder::~InFolder() {
  for (const auto& [name, value] : earlier_) set_variable(name, value);
  EXPECT_EQ(chdir("/"), 0);
}

void InFolder::write(const std::string& path, std::string_view content) {
  make_folders(folder_of(path));
  replace_file(path, content);
}

void InFolder::set_variable(const std::string& name, const std::string& value) {
  earlier_.try_emplace(name, variable(name));
  value.empty() ? unsetenv(name.c_str()) : setenv(name.c_str(), value.c_str(), 1);
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

}  // namespace clkiln
