// What the key makes of an option string. Every reading of it counts.
#pragma once

#include "runtime/model/readings.h"

namespace clkiln {

// clang-format off
/// The options without a value that are known to name no file. These are patterns, as matches_any takes them.
inline constexpr Names modelled_flags = {
    "-w", "-g", "-g0", "-g1", "-g2", "-g3", "-gline-tables-only", "-O", "-O0", "-O1", "-O2", "-O3", "-O4", "-O5",
    "-Os", "-Oz", "-Ofast", "-W*", "-cl-*", "-cl-std=*", "-ze-*", "-m32", "-m64", "-std=*", "-spir-std=*",
    "-create-library", "-enable-link-options", "-profiling", "-allow-zebin", "-no-prera-scheduling", "-ffp-*",
    "-fdenormal-*", "-fno-*", "-ffast-math", "-funroll-loops", "-fpreserve-vec3-type", "-trigraphs", "-pedantic",
    "-pedantic-errors"};
// clang-format on

/// Throws Bypass for an option that may name a file, in any reading, unless header discovery follows it.
void check_options_are_modelled(std::string_view text);

/// Whether the code will hold the paths of its sources, as debug data does.
bool puts_paths_in_code(const Option& option);
/// What the key holds of an option whose folder counts by its headers, and not by its path.
std::string without_folder(const Option& option);

}  // namespace clkiln
