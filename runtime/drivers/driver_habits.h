// How a driver behaves where the specification leaves it free, or where it departs from that.
#pragma once

#include "runtime/support/text.h"

namespace clkiln {

/// Words of a command line, and what they mean to the driver.
struct Spelling {
  Names words = {};
  const char* meaning = "";
};

struct OptionRules {
  /// The options that a program reports in other words than it was given, or not at all. A driver that has any also
  /// reports single spaces between options, and none around them.
  std::initializer_list<Spelling> reported_options = {};
  /// An apostrophe in the options starts a quotation, which may swallow all that follows.
  bool apostrophes_quote = false;
  /// -w and -Werror stay in force for all later programs of the process, and -w wins.
  bool warning_options_last = false;
  /// Why -g is of no use among a build's options, if it is not.
  std::string_view debug_option_trouble = {};
  /// The option that tells the compiler the source's file name, if it has one. Otherwise #line does.
  std::string_view source_file_option = {};
  bool links_take_debug_options = false;
  /// Patterns for the options that the driver's compiler takes only as internal ones.
  Names internal_options = {};
};

/// What is slow, and what can run at once.
struct BuildCosts {
  /// Asking for an executable's binary compiles more than the build did, so we ask for a lean one.
  bool costly_binary = false;
  /// Loading a binary writes all that it holds into the driver's own cache, and a full disk then ends the process.
  bool unpacks_binaries = false;
  /// The thread that asks for a build may only wait, while others compile. With a callback, it may not even wait.
  bool compiles_on_own_threads = false;
  /// The callback comes from one of those, so an application may hold the callback's lock across its call.
  bool calls_back_on_own_thread = false;
  /// It holds one lock around its compiler, so threads that build at once take turns.
  bool compiles_in_turn = false;
  /// A context takes much of the device's memory and time, so workers build with the row's back end and make none.
  bool costly_context = false;
};

/// Calls that end the process, and what a loaded binary answers otherwise than a built source.
struct QueryHazards {
  /// In some versions, a binary is the IL as it was before its specialisation constants were set.
  bool may_forget_constants = false;
  /// Its binary is not machine code, and what a kernel needs depends on the settings with which that is made.
  bool back_end_runs_on_load = false;
  /// Making a kernel ends the process if its code needs more than the device has.
  bool kernels_may_abort = false;
  /// So does loading an object with such code.
  bool objects_may_abort = false;
  /// Asking an object for its kernels' names ends the process.
  bool objects_list_no_kernels = false;
  /// So does asking an executable that has no kernels.
  bool no_names_may_crash = false;
  /// clCreateKernelsInProgram can succeed on an object, and make none. Other drivers refuse it, or end the process.
  bool objects_give_empty_list = false;
  /// A loaded object refuses the queries about global constructors, which a compiled one answers.
  bool loaded_objects_look_unbuilt = false;
  /// A link of objects that were loaded from binaries has no argument info, or refuses non-uniform work-groups.
  bool loaded_objects_lose_argument_info = false;
  bool loaded_objects_lose_non_uniform = false;
  /// A program's handle is invalid once the application has released it, even while its kernels live.
  bool forgets_released_programs = false;
};

/// What a step does to a program that has been through others.
struct RebuildRules {
  /// After a step, the program has only that step's devices.
  bool drops_other_devices = false;
  /// A program has one status and one option string for all devices, and each build replaces the last.
  bool one_state = false;
  /// Each device has its own status, but all report the options of the latest build.
  bool one_option_string = false;
  /// Kernel names and argument info are complete only if a build starts with the program's first device.
  bool first_device_speaks = false;
  /// A device that was never built for has a binary too, which holds the IL of one that was.
  bool lists_binary_for_all = false;
  /// Which device speaks for a kernel depends on the order of the builds, which a twin of several does not keep.
  bool kernels_follow_last_build = false;
  /// A build waits for one that is in progress, instead of being refused.
  bool queues_builds = false;
  /// A rebuild adds to the log instead of replacing it.
  bool log_grows = false;
  /// Only a compile does that, and its part starts with these words. It keeps a build's part up to the second ones.
  std::string_view start_of_compile_log = {};
  std::string_view end_of_build_log = {};
  /// A rebuild with the same options reports success and keeps the old code.
  bool skips_equal_rebuild = false;
  /// Compiling a built program leaves its code and its variables as they are.
  bool compile_keeps_executable = false;
  /// Unless that compile fails: kernels can then still be made, but not launched.
  bool failed_compile_stops_launches = false;
  /// Building a linked program leaves them as they are.
  bool build_keeps_link = false;
  /// Once a program has been asked for its binary, it gives the same one after any later compile.
  bool binary_outlasts_compile = false;
  /// After a step that fails, it still gives the binary of the step before.
  bool binary_outlasts_failure = false;
  /// A failed step shows in all that follow: they fail too, or keep its log.
  bool remembers_failure = false;
  /// After a failed step, a program still reports the type and the size of its earlier code.
  bool answers_outlast_failure = false;
  /// clCompileProgram is accepted while a kernel of the program is alive.
  bool compiles_despite_kernels = false;
  /// clCompileProgram is refused while anything else holds the program.
  bool compiles_only_if_held_once = false;
  /// After a rebuild, a program still lists the kernels of its earlier builds.
  bool keeps_old_kernels = false;
  /// A queue's thread holds a kernel for a moment after it has run, and a rebuild is refused until it lets go.
  bool holds_finished_kernels = false;
};

}  // namespace clkiln
