#include "tools/command/foreground.h"
#include "tools/command/layer_environment.h"
#include "tools/command/subcommand.h"

namespace clkiln {

Work debug_command(Arguments& arguments) {
  const Strings& for_gdb = arguments.the_rest();
  const Strings& application =
      arguments.after_dashes("gdb's arguments and the application follow: clkiln debug [GDB-ARGS...] -- APP...");
  return [&](const Settings& settings) {
    if (application.empty()) throw UsageError("debug needs an application: clkiln debug [GDB-ARGS...] -- APP...");
    // Kernels do not exist until the application builds them.
    Strings command{"gdb", "-q", "-iex", "set breakpoint pending on"};
    command.insert(command.end(), for_gdb.begin(), for_gdb.end());
    command.emplace_back("--args");
    command.insert(command.end(), application.begin(), application.end());
    Strings variables = layer_variables(settings);
    variables.emplace_back("CLKILN_DEBUG=on");
    return end_like(run_in_foreground(command, variables));
  };
}

}  // namespace clkiln
