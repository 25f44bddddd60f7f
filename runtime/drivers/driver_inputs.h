// What goes into a driver's code besides the recipe: its compiler, its variables and its headers.
// A path may start with `$VARIABLE`, with `{folder}` for that of the driver's library, or with `{prefix}` for the one
// above that.
#pragma once

#include <span>

#include "runtime/support/text.h"

namespace clkiln {

struct DriverRow;

/// What makes up the compiler, besides the driver's library.
struct CompilerIdentity {
  /// Libraries that the driver loads when it first compiles. `{version}` is what follows `.so` in the driver's name.
  Names loaded_later = {};
  /// Patterns for the libraries that any of these needs, and that shape the code.
  Names linked = {};
  /// Files in the driver's folder.
  Names files_beside = {};
  /// How the names end of the files whose whole paths are compiled into the driver's library.
  Names endings_of_named_files = {};
  /// The folders in which Clang has one for each of its releases, if `first_headers` come from there. `{folder}` and
  /// `{prefix}` are taken from Clang's library, and `{major}` is its version.
  Names clang_folders = {};
  /// Settings files, which are read at each build.
  Names config_files = {};
  /// Clang's own config files, which hold options and may pull in further files. Each name is sought in each folder,
  /// with `{folder}` and `{prefix}` taken from each library of the driver.
  Names option_file_folders = {};
  Names option_file_names = {};
  /// The programs that it runs on IL, whose whole paths its library holds, and the variables that name others.
  Names il_programs = {};
  Names il_program_variables = {};
  /// It compiles differently for executables with these names, so their builds are left to it.
  Names adapted_applications = {};
  /// Macros whose values only the device itself can tell.
  std::string_view device_macros = {};
  /// Vendor-specific device queries that can affect code.
  std::span<const unsigned> device_queries = {};
  /// What a driver for CPUs also uses for its other devices.
  Names gpu_libraries = {};
  Names gpu_files = {};
  /// The driver behind those devices, whose harmless variables are harmless there too.
  const DriverRow* gpu_driver = nullptr;
};

/// Patterns for environment variables. A value is stored or shown only if a row has the variable's whole name.
struct EnvironmentRules {
  /// These change code, unless they are also harmless.
  Names variables = {};
  /// Whole names, in groups that each have a reason.
  std::initializer_list<Names> harmless_variables = {};
  /// These add build options, or in the case of `*PATH`, include folders.
  Names option_variables = {};
  /// These are read anew for each build. Any other may be read only once, at a moment that we cannot see.
  Names reread_variables = {};
  /// It reads those anew only until it has found them set.
  bool keeps_first_values = false;
  /// These make the compiler write dumps or take its code from elsewhere, which only a real build does.
  Names dump_variables = {};
  /// These change code only for the GPUs of a driver for CPUs.
  Names gpu_variables = {};
  /// While this one is set, any variable with a name in mixed case may be a setting of the driver's.
  std::string_view mixed_case_switch = {};
  /// The assignment that turns the driver's own cache off.
  std::string_view own_cache_off = {};
  /// These name folders in which the driver keeps its own files.
  Names folder_variables = {};
  /// For an untried driver, the further names that `doctor` has seen it read.
  std::span<const std::string> proven_variables = {};
};

inline constexpr Names usual_system_folders{"/usr/local/include", "/usr/include"};
inline constexpr Names with_relative_include{"include", "/usr/local/include", "/usr/include"};

struct HeaderSearch {
  /// Folders that the compiler searches unasked, after the working folder.
  Names system_folders = usual_system_folders;
  /// Where the driver puts the source for its compiler, or pretends to: the first of these whose variable is set.
  Names own_folders = {};
  /// Folders of the driver's own headers. `{own}` stands for the folder above.
  Names inner_folders = {};
  /// Headers that it includes before any source, and looks for in the application's folders too.
  Names first_headers = {};
  /// The driver's own header renames built-in functions by macros that put this before their names.
  std::string_view builtin_prefix = {};
  /// The driver's own cache can miss an edit to a header.
  bool stale_own_cache = false;
  /// Its own cache goes by the preprocessor's output, in which blank lines and indentation are lost.
  bool own_cache_ignores_positions = false;
};

/// For a driver that keeps code in files of its own cache, each named by a hash. See mesa/program_files.h.
struct OwnFiles {
  /// Patterns for the libraries that open them.
  Names libraries = {};
  /// The name of their folder, which lies in the first of these places whose variable is set.
  std::string_view folder = {};
  Names places = {};
  /// Some versions keep a database in this other folder, unless the first of these variables is set. All of them choose
  /// a layout.
  std::string_view database_folder = {};
  Names layout_variables = {};
  /// Without them, starting the driver takes seconds.
  bool starts_slowly = false;
  /// Patterns for where we have run it. To see its files we must patch it, and anywhere else that waits for `doctor`.
  Names tried_devices = {};
  Names tried_versions = {};
};

}  // namespace clkiln
