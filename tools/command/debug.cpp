#include "runtime/support/os/foreground.h"
#include "tools/command/subcommand.h"
#include "tools/lib/machine/layer_environment.h"

namespace clkiln {

Work debug_command(CLI::App& app) {
  app.prefix_command()->footer("gdb's arguments and the application follow: clkiln debug [GDB-ARGS...] -- APP...");
  return [&app](const Settings& settings, const Strings& application) {
    const Strings for_gdb = app.remaining();
    if (application.empty()) throw UsageError("debug needs an application: clkiln debug [GDB-ARGS...] -- APP...");
    // Kernels do not exist until the application builds them.
    Strings command{"gdb", "-q", "-iex", "set breakpoint pending on"};
    command.insert(command.end(), for_gdb.begin(), for_gdb.end());
    command.emplace_back("--args");
    command.insert(command.end(), application.begin(), application.end());
    Settings debugging = settings;
    debugging.debug = true;
    Strings variables = layer_variables(debugging);
    variables.emplace_back("CLKILN_DEBUG=on");
    return end_like(run_in_foreground(command, variables));
  };
}

}  // namespace clkiln
