#include "tools/worker/compilers/compiling.h"

#include "runtime/support/os/this_process.h"
#include "tools/lib/machine/target_search.h"
#include "tools/worker/compilers/igc/translation.h"
#include "tools/worker/compilers/nvidia/translation.h"

namespace clkiln {

CompileReply run_compiler(const CompileRequest& request) {
  try {
    // The application's own folder, even if it has been renamed or removed.
    if (!try_enter_folder(request.recipe.folder) && !try_enter_folder(fmt::format("/proc/{}/cwd", request.process)))
      fail("{}: {}", request.recipe.folder, reason_of_last_failure());
    CompileRequest own = request;
    own.recipe.options = replace_all(request.recipe.options, "/proc/self/", fmt::format("/proc/{}/", request.process));
    const Duration used_before = ProcessorClock::of_this_process().time_used();
    CompileReply reply = is_for_igc(request.target) ? run_igc(own, request.recipe.options) : nvidia::translate(own);
    reply.processor_time = ProcessorClock::of_this_process().time_used() - used_before;
    return reply;
  } catch (const Error& error) {
    return {.trouble = error.what()};
  }
}

}  // namespace clkiln
