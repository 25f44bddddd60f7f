#include "runtime/cache/worker_process.h"
#include "runtime/model/c_text.h"
#include "runtime/support/os/system.h"
#include "runtime/support/own_variables.h"
#include "tools/command/subcommand.h"
#include "tools/lib/checks/driver_notes.h"
#include "tools/lib/machine/layer_environment.h"
#include "tools/lib/os/foreground.h"
#include "tools/lib/replay/replayer.h"
#include "tools/lib/replay/tree/working_copy.h"

namespace clkiln {
namespace {

bool is_capture(const std::string& word) { return exists(path_from(word, launch_file)); }

/// `own_first` are gdb's commands that come before the user's.
int run_gdb(const Strings& own_first, const Strings& for_gdb, const Strings& application, Strings variables) {
  // Kernels do not exist until the application builds them.
  Strings command{"gdb", "-q", "-iex", "set breakpoint pending on"};
  for (const std::string& one : own_first) command.insert(command.end(), {"-ex", one});
  command.insert(command.end(), for_gdb.begin(), for_gdb.end());
  command.emplace_back("--args");
  command.insert(command.end(), application.begin(), application.end());
  variables.emplace_back("CLKILN_DEBUG=on");
  return end_like(run_in_foreground(command, variables));
}

int debug_capture(const Settings& settings, const std::string& folder, const std::string& wanted,
                  const Strings& for_gdb) {
  const Capture capture = read_capture(folder);
  // gdb would read anything else as a command.
  if (!std::ranges::all_of(capture.kernel, is_identifier_character))
    fail("{}: the kernel's name is no identifier", path_from(folder, launch_file));
  const Strings variables = variables_for_replay(settings);
  ReplayDevice device =
      replay_devices(settings, wanted.empty() ? Strings() : Strings{wanted}, capture, variables).at(0);
  add_captured_variables(capture, device);
  std::optional<WorkingCopy> working_copy;
  const std::string program =
      capture.texts_from_tree.empty() ? "" : working_copy.emplace(capture, "").write_for_building();
  // Looking for the device has set it, and gdb inherits our variables.
  remove_variable(own_process_variable);
  return run_gdb({fmt::format("tbreak -qualified {}{}", notes_on(*device.device.driver->row).prefix_of_kernel_body,
                              capture.kernel),
                  "run"},
                 for_gdb, {worker_path(), "replay", capture.folder, device.device.name, program}, device.variables);
}

}  // namespace

Work debug_command(CLI::App& app) {
  const auto device = std::make_shared<std::string>();
  app.add_option("--device", *device,
                 "For a captured launch: cpu, or a part of a device's or platform's name (the captured one)");
  app.prefix_command()->footer(
      "gdb's arguments and the application follow: clkiln debug [GDB-ARGS...] -- APP..., or the folder of a captured "
      "launch in its place");
  return [&app, device](const Settings& settings, Strings application) {
    Strings for_gdb = app.remaining();
    if (const auto folder = std::ranges::find_if(for_gdb, is_capture); application.empty() && folder != for_gdb.end()) {
      application = {*folder};
      for_gdb.erase(folder);
    }
    if (application.empty())
      throw UsageError("debug needs an application or a captured launch: clkiln debug [GDB-ARGS...] -- APP...");
    Settings debugging = settings;
    debugging.debug = true;
    if (application.size() == 1 && is_capture(application[0]))
      return debug_capture(debugging, application[0], *device, for_gdb);
    return run_gdb({}, for_gdb, application, layer_variables(debugging));
  };
}

}  // namespace clkiln
