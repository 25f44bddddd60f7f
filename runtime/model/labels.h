// What to call a program: its file where the source names that, or else its kernels. Libraries put the same kernels
// before many programs, so several are named by the first and the last, as in "fill..blur".
#pragma once

#include "runtime/support/text.h"

namespace clkiln {

/// Those that `source` declares, in order.
Strings kernel_names_in(std::string_view source);

std::string label_of_source(std::string_view source);
std::string label_of_kernels(const std::string& first, const std::string& last);
/// The part that stays when a kernel is appended.
std::string lasting_part_of(const std::string& label);
/// Empty unless it names two kernels.
std::string last_kernel_in(const std::string& label);

/// A file name without an ending, made of the label and a hash of `text`.
std::string stable_name(std::string_view text);
/// The end of that name, by which its file is known under whatever label.
std::string mark_of_source(std::string_view text);

}  // namespace clkiln
