#include "tools/lib/inspection/outside_tool.h"

#include <algorithm>
#include <set>

#include "runtime/model/c_text.h"
#include "runtime/support/os/process.h"
#include "runtime/support/os/system.h"
#include "tools/lib/binaries/kernel_info.h"
#include "tools/lib/os/links_and_paths.h"

namespace clkiln {

Strings versions_of_tool(const std::string& name, std::string_view package, std::string_view more_folders) {
  Strings paths;
  std::set<std::string> seen;
  for (const std::string& folder : split(fmt::format("{}:{}", variable("PATH"), more_folders), ":")) {
    Strings names = list_folder(folder);
    std::erase_if(names, [&](const std::string& file) {
      return file != name && !(file.starts_with(name + "-") && is_digit(file[name.size() + 1]));
    });
    std::ranges::sort(names, std::greater(),
                      [&](const std::string& file) { return std::pair(file == name, numbers_in(file)); });
    for (const std::string& file : names) {
      const std::string path = fmt::format("{}/{}", folder, file);
      if (may_run(path) && seen.insert(real_path(path)).second) paths.push_back(path);
    }
  }
  if (paths.empty()) throw MissingTool(fmt::format("{} is not installed; it is in the package {}", name, package));
  return paths;
}

std::string ToolRun::file(const std::string& name, std::string_view bytes) const {
  std::string path = folder() + "/" + name;
  replace_file(path, bytes);
  return path;
}

std::string ToolRun::output_of(const Strings& arguments, int worst_status) const {
  const std::string output = file("output", "");
  const std::string errors = file("errors", "");
  const File for_output = File::must_open(output, Access::write);
  const File for_errors = File::must_open(errors, Access::write);
  Strings variables = environment();
  assign(variables, "LC_ALL", "C");
  assign(variables, "DEBUGINFOD_URLS", "");
  const int status =
      wait_for(start_child({arguments, variables, -1, for_output.descriptor(), for_errors.descriptor()}));
  if (status <= worst_status) return read_file(output);
  const Strings lines =
      split(status > 128 ? "it crashed" : read_file(errors) + read_file(output) + "\nit failed", "\n");
  fail("{} cannot read it: {}", name_of(arguments[0]), replace_all(lines.at(0), folder() + "/", ""));
}

}  // namespace clkiln
