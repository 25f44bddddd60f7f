#include "runtime/support/os/system.h"
#include "tools/command/subcommand.h"
#include "tools/lib/machine/layer_environment.h"

namespace clkiln {
namespace {

std::string tcl_quoted(std::string text) {
  for (const std::string special : {"\\", "\"", "$", "[", "]"}) text = replace_all(text, special, "\\" + special);
  return '"' + text + '"';
}

}  // namespace

Work env_command(CLI::App& app) {
  struct Options {
    bool module = false;
  };
  const auto given = std::make_shared<Options>();
  app.add_flag("--modulefile", given->module, "Print lines for a Tcl modulefile instead of a shell");
  return [given](const Settings& settings, const Strings&) {
    for (const std::string& entry : layer_variables(settings)) {
      const std::string_view name = variable_name(entry);
      const std::string value = value_in({entry}, name);
      if (given->module) fmt::print("setenv {} {}\n", name, tcl_quoted(value));
      if (!given->module) fmt::print("export {}={}\n", name, shell_quoted(value));
    }
    return 0;
  };
}

}  // namespace clkiln
