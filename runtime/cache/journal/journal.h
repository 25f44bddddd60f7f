// One record for each build, appended to a file of this host's. Counters and explanations are derived from it.
#pragma once

#include "runtime/cache/folder.h"
#include "runtime/cache/journal/cause.h"
#include "runtime/model/recipe.h"

namespace clkiln {

/// `background` is no build of an application's, but work that the worker did. A build is `reused` if it was loaded,
/// but only after this run had compiled it, or had waited for its compile.
enum class Outcome : uint8_t { hit, miss, bypass, background, reused };
std::string_view name_of(Outcome outcome);

struct Event {
  static constexpr std::string_view kind = "EVNT";

  Time time{};
  std::string application;
  std::string label;
  std::string device;
  Step step = Step::build;
  Outcome outcome = Outcome::bypass;
  /// The name of a Cause, perhaps of an earlier release, and the same in full.
  std::string cause;
  std::string reason;
  std::string options;
  std::string key;
  /// The OpenCL code that the call returned.
  int32_t code = 0;
  /// How long the call took. If it was loaded, also how long compiling would have taken, under the machine's load.
  Duration duration{};
  Duration recorded_duration{};
  /// Troubles of our own, such as a damaged entry or a full disk.
  uint64_t errors = 0;
  /// Old events are merged, by application, outcome and cause.
  uint64_t count = 1;
  /// Names the process of the application, also in the events of what was built ahead for it.
  std::string run;
  /// The changes that `reason` only counts.
  Strings further_changes;
  /// Stands for the driver's own cache, which would serve a bare application its repeats. Zero if it has none.
  uint64_t own_cache = 0;
  /// `code` does not tell, since a driver that reports through the callback returns no error.
  bool failed = false;
  /// The part of `duration` in which it waited for another process's compile.
  Duration waited{};
  /// If it was compiled, the part of `duration` that the bare driver would not have taken.
  Duration overhead{};
  bool is_from_remote = false;
  /// What `errors` counts.
  Strings troubles;
  /// When the application's process started to use clkiln.
  Time process_began{};
  /// A hit that was found by its normal form.
  bool follows_harmless_edit = false;
  /// A miss after an edit, which could not be taken as harmless since the log has a warning.
  bool has_costly_warning = false;
  /// For a query of the binary: the variable and value that would keep the application from asking, if we know any.
  std::string switch_against_query;
  /// Not stored: a hit on what that cache would have held.
  bool is_repeat = false;
  /// Not stored: the part of `duration` that a back end took.
  Duration time_in_compiler{};
  /// Not stored: the part of `duration` that a reader has added for late compiles.
  Duration time_after_build{};
  /// Not stored: it runs from when the event began.
  Stopwatch stopwatch;
  CLKILN_FIELDS(time, application, label, device, step, outcome, cause, reason, options, key, code, duration,
                recorded_duration, errors, count, run, further_changes, own_cache, failed, waited, overhead,
                is_from_remote, troubles, process_began, follows_harmless_edit, has_costly_warning,
                switch_against_query)

  void set_cause(Cause value) { cause = name_of(value); }
  bool has_cause(Cause value) const { return cause == name_of(value); }
  void add_reason(std::string_view more) { reason += fmt::format("{}{}", reason.empty() ? "" : "; ", more); }
  void add_error(std::string_view more) {
    add_reason(more);
    troubles.emplace_back(more);
    ++errors;
  }
  bool is_late_compile() const { return has_cause(Cause::late_code) || has_cause(Cause::binary_query); }
  bool was_loaded() const { return outcome == Outcome::hit || outcome == Outcome::reused; }
};

/// A new name for this process's run. The processes under one `clkiln run` have the first half in common.
std::string new_run_name();
/// That half; empty outside `clkiln run`.
std::string name_of_enclosing_run();
bool are_of_one_run(std::string_view name, std::string_view other);

/// A host's file is closed once it is larger.
inline constexpr uint64_t journal_segment_size = 512 << 10;

/// Waits for nobody. Returns whether the journal has grown enough to be compacted.
bool append_event(const CacheFolder& cache, const Event& event);

}  // namespace clkiln
