#include <sys/wait.h>

#include "runtime/machine/foreground.h"
#include "runtime/machine/layer_environment.h"
#include "runtime/support/own_variables.h"
#include "tools/command/subcommand.h"

namespace clkiln {
namespace {

int run_application(const Settings& settings, const Strings& application) {
  Strings variables = layer_variables(settings);
  std::optional<TemporaryFolder> marker;
  try {
    variables.push_back(fmt::format("{}={}", run_marker_variable, marker.emplace().path()));
  } catch (const Error&) {
    marker.reset();  // without a temporary folder we only lose the warning below
  }
  const int status = run_in_foreground(application, variables);
  const bool started = WIFEXITED(status) && WEXITSTATUS(status) != 126 && WEXITSTATUS(status) != 127;
  if (started && marker && exists(marker->path())) {
    warn(fmt::format("the layer was never loaded: {} made no OpenCL call, or brings a loader that ignores layers",
                     application[0]));
  }
  return status;
}

}  // namespace

Work run_command(CLI::App& app) {
  app.prefix_command()->footer("The application and its arguments follow: clkiln run -- APP...");
  return [&app](const Settings& settings, const Strings& after) {
    const Strings before = app.remaining();
    Strings application = before;
    if (!before.empty() && !after.empty()) application.emplace_back("--");  // it was the application's own
    application.insert(application.end(), after.begin(), after.end());
    if (application.empty() || application[0].starts_with('-'))
      throw UsageError("run needs an application: clkiln run -- APP...");
    const int status = run_application(settings, application);
    try {
      if (WIFEXITED(status)) flush_with_progress(settings);
    } catch (const Error& error) {
      warn(error.what());
    }
    return end_like(status);
  };
}

}  // namespace clkiln
