// clkiln-worker does what must not run in an application's process. It is started by the layer and by the command.

#include "runtime/jobs/side_builds.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/helper.h"
#include "runtime/support/os/resources.h"
#include "runtime/support/os/streams.h"
#include "runtime/support/os/this_process.h"
#include "tools/lib/checks/audit.h"
#include "tools/lib/checks/comparison.h"
#include "tools/lib/os/own_process.h"
#include "tools/lib/os/serving.h"
#include "tools/lib/replay/rig.h"
#include "tools/lib/scheduling/finisher.h"
#include "tools/worker/compilers/compiling.h"
#include "tools/worker/compilers/igc/ocloc.h"
#include "tools/worker/tasks/roles.h"

namespace clkiln {
namespace {

int take_role(const Strings& arguments) {
  if (arguments == Strings{"compile"} || arguments == Strings{"probe"}) keep_yielding();
  if (arguments == Strings{"compile"})
    serve_requests([](std::string_view request) { return pack(run_compiler(unpack<CompileRequest>(request))); });
  if (arguments == Strings{"ocloc"})
    serve_requests([](std::string_view request) { return pack(ask_ocloc(unpack<OclocRequest>(request))); });
  if (arguments.size() == 3 && arguments[0] == "try")
    return build_as_application(std::stoul(arguments[1]), arguments[2]);
  prepare_hashing();
  if (arguments.size() == 5 && arguments[0] == "play") {
    play_cases(std::stoul(arguments[1]), read_script(read_file(arguments[2])), arguments[3], arguments[4]);
    return 0;
  }
  if (arguments.size() == 5 && arguments[0] == "audit") {
    audit_cases(std::stoul(arguments[1]), arguments[2], std::stoul(arguments[3]), arguments[4]);
    return 0;
  }
  if (arguments == Strings{"replay"})
    serve_requests([](std::string_view order) { return pack(carry_out_replay(unpack<ReplayOrder>(order))); });
  if (arguments.size() == 4 && arguments[0] == "replay") {  // under a debugger
    const ReplayReport report = carry_out_replay({.folder = arguments[1],
                                                  .device = arguments[2],
                                                  .variant = {.program = arguments[3]},
                                                  .reports_printing = false});
    if (!report.trouble.empty()) fail("{}", report.trouble);
    return report.is_right() ? 0 : 1;
  }
  const Settings settings = load_settings();
  if (arguments == Strings{"probe"}) serve_probe(settings);
  if (arguments == Strings{"remote"}) serve_remote(settings);
  if (arguments.size() == 3 && arguments[0] == "finish") {
    finish(settings, arguments[1], arguments[2]);
    return 0;
  }
  if (arguments.size() == 4 && arguments[0] == "start") {
    keep_start_files(settings, arguments[1], arguments[2], arguments[3]);
    return 0;
  }
  if (arguments == Strings{"flush"}) serve_flush(settings);
  if (arguments == Strings{"jobs"}) serve_jobs(settings);
  if (arguments == Strings{"jobs", SideBuilds::role}) serve_side_builds(settings);
  warn("clkiln-worker is started by the layer and by the clkiln command, not by hand");
  return 2;
}

}  // namespace
}  // namespace clkiln

int main(int count, char** arguments) {
  clkiln::ignore_broken_pipes();
  int status = 1;
  try {
    status = clkiln::take_role({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    clkiln::warn(error.what());
  }
  clkiln::exit_at_once(status);  // drivers' exit handlers can hang or crash, after the work is done
}
