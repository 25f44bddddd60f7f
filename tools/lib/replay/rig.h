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
    /// Runs once, and keeps the kernel for further orders. The first such order also compares.
    time,
    /// Learns the names and types of the arguments.
    describe,
    /// Leaves a spoiled input for `argument` in the scratch folder, if the original allows of one. Later orders use it.
    spoil,
    /// Tells which arguments in local memory the variant writes past.
    guard_local_memory,
    /// Leaves the variant's outputs in the scratch folder.
    keep_outputs
  };

  Task task = Task::check;
  std::string folder;
  /// Its name.
  std::string device;
  Variant variant;
  /// One for each argument, or none for those of the capture.
  std::vector<OutputRule> rules;
  /// It belongs to one experiment.
  std::string scratch;
  /// Further runs show whether the output varies.
  uint32_t most_runs = 1;
  uint64_t argument = 0;
  bool guards_buffers = true;
  /// Otherwise it goes to the standard output.
  bool reports_printing = true;
  CLKILN_FIELDS(task, folder, device, variant, rules, scratch, most_runs, argument, guards_buffers, reports_printing)

  std::string spoiled_file(size_t index) const { return fmt::format("{}/{}.spoiled", scratch, index); }
  std::string output_file(size_t index) const { return fmt::format("{}/{}.output", scratch, index); }
};

struct Output {
  uint64_t argument = 0;
  ArrayDifference difference;
  /// From one run to the next, on equal inputs.
  bool varies = false;
  bool is_overrun = false;
  /// The first element that differs still has its spoiled value.
  bool is_unwritten = false;
  CLKILN_FIELDS(argument, difference, varies, is_overrun, is_unwritten)

  bool is_right() const { return difference.differing == 0 && !is_overrun; }
};

struct Declaration {
  std::string name;
  std::string type;
  /// The scalar or vector behind that type, or empty.
  std::string element;
  std::string qualifiers;
  CLKILN_FIELDS(name, type, element, qualifiers)
};

struct ReplayReport {
  enum class Ending : uint8_t { ran, build_failed, refused, failed, crashed, hung };

  Ending ending = Ending::ran;
  std::string trouble;
  /// The arguments that the captured launch has changed, or this one.
  std::vector<Output> outputs;
  uint64_t nanoseconds = 0;
  std::vector<Declaration> declarations;
  /// By the first run.
  std::string printed;
  /// The work-group size, which the kernel itself may have required.
  Sizes local;
  CLKILN_FIELDS(ending, trouble, outputs, nanoseconds, declarations, printed, local)

  bool is_right() const { return ending == Ending::ran && std::ranges::all_of(outputs, &Output::is_right); }
  bool differs() const { return ending == Ending::ran && !is_right(); }
};

/// All orders of one process are for one device.
ReplayReport carry_out_replay(const ReplayOrder& order);

}  // namespace clkiln
