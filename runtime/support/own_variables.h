// Variables by which clkiln's own processes tell each other things. They are not settings.
#pragma once

namespace clkiln {

/// Set in the command and the worker, which must not run under the layer even where it is enabled for the whole system.
inline constexpr const char* own_process_variable = "CLKILN_OWN_PROCESS";
/// An empty folder that the layer removes, so that `clkiln run` knows that it loaded.
inline constexpr const char* run_marker_variable = "CLKILN_RUN_MARKER";
/// Files, one on each line, that get each event too, so that `clkiln run` knows its own. Runs can be nested.
inline constexpr const char* run_journals_variable = "CLKILN_RUN_JOURNALS";
/// Names the innermost `clkiln run`, so that its processes and their jobs know each other.
inline constexpr const char* run_name_variable = "CLKILN_RUN_NAME";
/// Tells a worker which loader its application had.
inline constexpr const char* loader_variable = "CLKILN_OWN_LOADER";
/// A file that gets the kernels' times, for `clkiln run --profile`.
inline constexpr const char* run_profile_variable = "CLKILN_RUN_PROFILE";

/// With this, that file also gets each single launch and wait, for `clkiln run --trace`.
inline constexpr const char* run_trace_variable = "CLKILN_RUN_TRACE";
/// The folder in which `clkiln run --capture` collects launches. Without it no argument passes through the layer.
inline constexpr const char* run_capture_variable = "CLKILN_RUN_CAPTURE";

}  // namespace clkiln
