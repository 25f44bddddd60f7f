// What this process and its children may use of the machine.
#pragma once

#include "runtime/support/os/this_process.h"

namespace clkiln {

struct Resources {
  /// Those of the affinity mask.
  unsigned cores = 1;
  /// The processor time that control groups allow, in cores. Using more stops all of the group's processes for a while.
  double quota = 1e9;
  uint64_t free_memory = UINT64_MAX;

  unsigned usable_cores() const;
};

/// `root` is where /proc and /sys are.
Resources available_resources(const std::string& root = "");
unsigned allowed_cores();
uint64_t compilers_that_memory_holds(const Resources& resources);
/// How many compilers can run beside a process of higher priority without holding it up.
unsigned guesses_that_fit(const Resources& resources);
/// How many of the machine's cores are idle at this moment, or are this thread's.
unsigned free_cores();

/// From now on this thread, and those that it starts, run only when others leave a core free.
void yield_to_others();
/// For a helper, whose new session has lost what `yield_to_others` did in the process that started it.
void keep_yielding();
/// Of this thread and its session together. A higher one gets less of a busy core.
int niceness();
/// How many times as long this thread's work takes as it would on an idle machine.
double slowdown();
/// Whether the limits on this process's memory leave room for one more block of this size.
bool can_allocate(size_t bytes);

}  // namespace clkiln
