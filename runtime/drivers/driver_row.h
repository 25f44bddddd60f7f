// Everything that differs between drivers: data, and a few functions. No code outside this folder tests for a vendor.
#pragma once

#include <span>
#include <string_view>

#include "runtime/drivers/driver_hooks.h"

namespace clkiln {

/// Things that a driver reads and that stay out of the key.
struct Harmless {
  std::string_view names;
  std::string_view reason;
};

/// Words of the command line, and what they mean to the driver.
struct Spelling {
  std::string_view words;
  std::string_view meaning;
};

/// Lists are separated by spaces; patterns are those of matches_any. A path may start with `$VARIABLE`, with
/// `{folder}` for that of the driver's library, or with `{prefix}` for the one above that.
struct DriverRow {
  std::string_view name;
  /// Patterns for the file name of the driver's library.
  std::string_view library;
  /// If not zero, the row is only for drivers whose major version is lower.
  unsigned below_version = 0;
  /// The row comes from the driver's source and documents alone, so it is off until `doctor` has proved it.
  bool untried = false;

  // What makes up the compiler, besides that library.

  /// Libraries that the driver loads when it first compiles. `{version}` is what follows `.so` in the driver's name.
  std::string_view loaded_later = {};
  /// Patterns for the libraries that any of these needs, and that shape the code.
  std::string_view linked = {};
  /// Files in the driver's folder.
  std::string_view files_beside = {};
  /// Settings files, which are read at each build.
  std::string_view config_files = {};
  /// Clang's own config files, which hold options and may pull in further files. Each name is sought in each folder,
  /// with `{folder}` and `{prefix}` taken from each library of the driver.
  std::string_view option_file_folders = {};
  std::string_view option_file_names = {};
  /// The programs that it runs on IL, whose whole paths its library holds, and the variables that name others.
  std::string_view il_programs = {};
  std::string_view il_program_variables = {};
  /// It compiles differently for executables with these names, so their builds are left to it.
  std::string_view adapted_applications = {};
  /// Macros whose values only the device itself can tell.
  std::string_view device_macros = {};
  /// Vendor-specific device queries that can affect code.
  std::span<const unsigned> device_queries = {};
  /// What a driver for CPUs also uses for its other devices: libraries, files and patterns for variables.
  std::string_view gpu_libraries = {};
  std::string_view gpu_files = {};
  std::string_view gpu_variables = {};
  /// The driver behind those devices, whose harmless variables are harmless there too.
  const DriverRow* gpu_driver = nullptr;
  std::span<const Harmless> harmless_files = {};
  std::span<const Harmless> harmless_programs = {};

  // Patterns for environment variables. A value is stored or shown only if a row has the variable's whole name.

  /// These change code, unless they are also harmless.
  std::string_view variables = {};
  std::span<const Harmless> harmless_variables = {};
  /// These add build options, or in the case of `*PATH`, include folders.
  std::string_view option_variables = {};
  /// These are read anew for each build. Any other may be read only once, at a moment that we cannot see.
  std::string_view reread_variables = {};
  /// It reads those anew only until it has found them set.
  bool keeps_first_values = false;
  /// These make the compiler write dumps or take its code from elsewhere, which only a real build does.
  std::string_view dump_variables = {};
  /// While this one is set, any variable with a name in mixed case may be a setting of the driver's.
  std::string_view mixed_case_switch = {};
  /// While this one is set, the driver stands in for a GPU: it accepts launches, and what they write is noise.
  std::string_view stand_in_switch = {};
  /// The assignment that then gives it a second device, for the tester.
  std::string_view second_stand_in = {};
  /// The assignments that turn the driver's own cache off.
  std::string_view own_cache_off = {};
  /// These name folders in which the driver keeps its own files.
  std::string_view folder_variables = {};

  /// The options that a program reports in other words than it was given, or not at all.
  std::span<const Spelling> reported_options = {};
  /// What its logs call the source, if they ignore #line.
  std::string_view source_name_in_logs = {};
  /// What its logs say in place of the compiler's messages, when that has failed over an option.
  std::string_view message_that_hides_errors = {};
  /// The variable that makes the driver compile for another processor, and its values for `--march`.
  std::string_view processor_variable = {};
  std::span<const Spelling> processors = {};
  /// A word for `--device` that means one of its platforms.
  Spelling platform_word = {};
  /// Folders that the compiler searches unasked, after the working folder.
  std::string_view system_folders = "/usr/local/include /usr/include";
  /// Where the driver puts the source for its compiler, or pretends to: the first of these whose variable is set.
  std::string_view own_folders = {};
  /// Folders of the driver's own headers. `{own}` stands for the folder above.
  std::string_view inner_folders = {};
  /// Headers that it includes before any source, and looks for in the application's folders too.
  std::string_view first_headers = {};
  /// The driver's own header renames built-in functions by macros that put this before their names.
  std::string_view builtin_prefix = {};

  /// Asking for an executable's binary compiles more than the build did, so the finisher does it.
  bool costly_binary = false;
  /// The thread that asks for a build may only wait, while others compile. With a callback, it may not even wait.
  bool compiles_on_own_threads = false;
  /// It holds one lock around its compiler, so threads that build at once take turns.
  bool compiles_in_turn = false;
  /// What a context takes of the device's memory, if that is much.
  uint64_t context_bytes = 0;
  /// How long making and ending a context keeps the device from all other processes, if that is long.
  Duration context_time{};
  /// An apostrophe in the options starts a quotation, which may swallow all that follows.
  bool apostrophes_quote = false;
  /// -w and -Werror stay in force for all later programs of the process, and -w wins.
  bool warning_options_last = false;
  /// The driver's own cache can miss an edit to a header.
  bool stale_own_cache = false;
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
  /// A linked program lists its kernels in another order each time.
  bool lists_kernels_at_random = false;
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
  /// Only a compile does that.
  bool compile_adds_to_log = false;
  /// The log of a first build remarks on these options, and that of a rebuild does not.
  std::string_view options_logged_once = {};
  /// Once a build has allowed non-uniform work-groups, so do all rebuilds.
  bool keeps_non_uniform = false;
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
  /// A link of objects that were loaded from binaries has no argument info, or refuses non-uniform work-groups.
  bool loaded_objects_lose_argument_info = false;
  bool loaded_objects_lose_non_uniform = false;
  /// In some versions, rebuilding a program with global variables damages the heap, so the tester does not.
  bool rebuild_damages_heap = false;
  /// A failed step shows in all that follow: they fail too, or keep its log.
  bool remembers_failure = false;
  /// After a failed step, a program still reports the type and the size of its earlier code.
  bool answers_outlast_failure = false;
  /// clCompileProgram is accepted while a kernel of the program is alive.
  bool compiles_despite_kernels = false;
  /// clCompileProgram is refused while anything else holds the program.
  bool compiles_only_if_held_once = false;
  /// What a rebuild keeps of earlier builds is not known, so none is cached.
  bool rebuilds_unknown = false;
  /// After a rebuild, a program still lists the kernels of its earlier builds.
  bool keeps_old_kernels = false;
  /// A queue's thread holds a kernel for a moment after it has run, and a rebuild is refused until it lets go.
  bool holds_finished_kernels = false;
  /// A program's handle is invalid once the application has released it, even while its kernels live.
  bool forgets_released_programs = false;
  /// Why -g is of no use among a build's options, if it is not.
  std::string_view debug_option_trouble = {};
  /// The option that tells the compiler the source's file name, if it has one. Otherwise #line does.
  std::string_view source_file_option = {};
  bool links_take_debug_options = false;
  /// The back end that can call the driver's compiler without the driver, if there is one.
  std::string_view back_end = {};
  /// Patterns for the options that the driver's compiler takes only as internal ones.
  std::string_view internal_options = {};
  /// If it compiles for devices that are not there: patterns for their names, two that the checks run on, and the
  /// package that has the driver.
  std::string_view absent_names = {};
  std::string_view absent_to_check = {};
  std::string_view package = {};

  DriverHooks hooks = {};
};

/// For `system_folders`.
inline constexpr std::string_view with_relative_include = "include /usr/local/include /usr/include";

/// Assumes the worst, wherever that costs little.
constexpr DriverRow cautious(DriverRow row) {
  row.stale_own_cache = row.holds_finished_kernels = row.may_forget_constants = row.compiles_on_own_threads = true;
  row.apostrophes_quote = row.first_device_speaks = row.no_names_may_crash = true;
  row.rebuilds_unknown = row.rebuild_damages_heap = row.untried;
  return row;
}

}  // namespace clkiln
