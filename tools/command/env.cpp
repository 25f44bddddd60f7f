#include "runtime/support/system.h"
#include "tools/command/layer_environment.h"
#include "tools/command/subcommand.h"

namespace clkiln {
namespace {

std::string tcl_quoted(std::string text) {
  for (const std::string special : {"\\", "\"", "$", "[", "]"}) text = replace_all(text, special, "\\" + special);
  return '"' + text + '"';
}

}  // namespace

Work env_command(Arguments& arguments) {
  const bool& module = arguments.flag("--modulefile", "Print lines for a Tcl modulefile instead of a shell");
  return [&](const Settings& settings) {
    for (const std::string& entry : layer_variables(settings)) {
      const std::string_view name = variable_name(entry);
      const std::string value = value_in({entry}, name);
      if (module) fmt::print("setenv {} {}\n", name, tcl_quoted(value));
      if (!module) fmt::print("export {}={}\n", name, shell_quoted(value));
    }
    return 0;
  };
}

}  // namespace clkiln
