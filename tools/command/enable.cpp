#include "runtime/support/os/system.h"
#include "tools/command/subcommand.h"
#include "tools/lib/machine/layer_environment.h"
#include "tools/lib/machine/login_files.h"

namespace clkiln {
namespace {

std::shared_ptr<bool> add_system_flag(CLI::App& app) {
  auto is_for_system = std::make_shared<bool>();
  app.add_flag("--system", *is_for_system, "For every user of this machine");
  return is_for_system;
}

}  // namespace

Work enable_command(CLI::App& app) {
  return [is_for_system = add_system_flag(app)](const Settings&, const Strings&) {
    for (const std::string& line : enable_layer(*is_for_system ? Scope::system : Scope::user))
      fmt::print("{}\n", printable(line));
    const std::string shell = name_of(variable("SHELL"));
    if (shell.empty() || reaches_shell(shell))
      fmt::print("clkiln is on from the next login.\n");
    else
      fmt::print("Your shell, {}, reads none of these. Have it set OPENCL_LAYERS to {}\n", printable(shell),
                 layer_path());
    fmt::print("`clkiln disable{}` undoes this.\n", *is_for_system ? " --system" : "");
    return 0;
  };
}

Work disable_command(CLI::App& app) {
  return [is_for_system = add_system_flag(app)](const Settings& settings, const Strings&) {
    const Strings report = disable_layer(*is_for_system ? Scope::system : Scope::user);
    for (const std::string& line : report) fmt::print("{}\n", printable(line));
    fmt::print("{}\n", report.empty() ? "There was nothing to undo." : "clkiln is off from the next login.");
    if (!*is_for_system && exists(settings.cache_dir))
      fmt::print("Your builds stay in {}, which you may delete.\n", printable(settings.cache_dir));
    return 0;
  };
}

}  // namespace clkiln
