// The worker's side of a replay. It is an ordinary application, so the layer caches its builds, and a kernel that
// crashes or hangs takes only this process with it.
#pragma once

#include <algorithm>

#include "tools/lib/replay/variant.h"

namespace clkiln {

struct ReplayOrder {
  enum class Task : uint8_t {
    /// Builds, runs and compares, and keeps nothing.
    check,
    /// Runs once, and keeps the kernel for further orders.
    time,
    /// Learns the names and types of the arguments.
    describe
  };

  Task task = Task::check;
  std::string folder;
  /// Its name.
  std::string device;
  Variant variant;
  Tolerance tolerance;
  /// Further runs show whether the output varies.
  uint32_t most_runs = 1;
  bool guards_buffers = true;
  CLKILN_FIELDS(task, folder, device, variant, tolerance, most_runs, guards_buffers)
};

struct Output {
  uint64_t argument = 0;
  ArrayDifference difference;
  /// From one run to the next, on equal inputs.
  bool varies = false;
  bool is_overrun = false;
  CLKILN_FIELDS(argument, difference, varies, is_overrun)

  bool is_right() const { return difference.differing == 0 && !is_overrun; }
};

struct Declaration {
  std::string name;
  std::string type;
  /// The scalar or vector behind that type, or empty.
  std::string element;
  cl_kernel_arg_address_qualifier address_space = 0;
  CLKILN_FIELDS(name, type, element, address_space)
};

struct ReplayReport {
  enum class Ending : uint8_t { ran, build_failed, refused, failed, crashed, hung };

  Ending ending = Ending::ran;
  std::string trouble;
  /// The arguments that the captured launch has changed, or this one.
  std::vector<Output> outputs;
  uint64_t nanoseconds = 0;
  std::vector<Declaration> declarations;
  CLKILN_FIELDS(ending, trouble, outputs, nanoseconds, declarations)

  bool is_right() const { return ending == Ending::ran && std::ranges::all_of(outputs, &Output::is_right); }
  bool differs() const { return ending == Ending::ran && !is_right(); }
};

/// All orders of one process are for one device.
ReplayReport carry_out_replay(const ReplayOrder& order);

}  // namespace clkiln
