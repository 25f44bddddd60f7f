#include "runtime/support/os/system.h"
#include "tools/command/subcommand.h"
#include "tools/lib/machine/layer_environment.h"
#include "tools/lib/os/terminal.h"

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
    std::string shell;
  };
  const auto given = std::make_shared<Options>();
  app.add_flag("--modulefile", given->module, "Print lines for a Tcl modulefile instead of a shell");
  app.add_option("--shell", given->shell, "The shell that will read them (the one that runs this command)")
      ->check(CLI::IsMember({"sh", "bash", "zsh", "fish", "csh", "tcsh"}))
      ->excludes("--modulefile");
  return [given](const Settings& settings, const Strings&) {
    const bool is_for_csh = (given->shell.empty() ? name_of_parent() : given->shell).ends_with("csh");
    for (const std::string& entry : layer_variables(settings)) {
      const std::string_view name = variable_name(entry);
      const std::string value = value_in({entry}, name);
      if (given->module)
        fmt::print("setenv {} {}\n", name, tcl_quoted(value));
      else if (is_for_csh)
        fmt::print("setenv {} {};\n", name, replace_all(shell_quoted(value), "!", "\\!"));
      else
        fmt::print("export {}={}\n", name, shell_quoted(value));
    }
    return 0;
  };
}

}  // namespace clkiln
