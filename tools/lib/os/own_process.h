// How a process of our own ends.
#pragma once

#include "runtime/support/os/this_process.h"

namespace clkiln {

void ignore_broken_pipes();
/// A signal ends the process after `limit`. Each call replaces the last, and zero lifts the limit.
void set_time_limit(std::chrono::seconds limit);
/// From now on a crash, or a call of `exit`, prints `words`. They must outlast the process.
void set_last_words(std::string_view words);
/// Without exit handlers.
[[noreturn]] void exit_at_once(int status);

}  // namespace clkiln
