// One record for each build, appended to a file of this host's. Counters and explanations are derived from it.
#pragma once

#include "runtime/cache/folder.h"
#include "runtime/model/recipe.h"

namespace clkiln {

/// `background` is no build of an application's, but work that the worker did.
enum class Outcome : uint8_t { hit, miss, bypass, background };
std::string_view name_of(Outcome outcome);

struct Event {
  static constexpr std::string_view kind = "EVNT";

  int64_t time = 0;
  std::string application;
  std::string label;
  std::string device;
  Step step = Step::build;
  Outcome outcome = Outcome::bypass;
  /// A fixed phrase to count by, and the same in full.
  std::string cause;
  std::string reason;
  std::string options;
  std::string key;
  /// The OpenCL code that the call returned.
  int32_t code = 0;
  /// How long the call took, and for a hit how long its entry took to build.
  int64_t microseconds = 0;
  int64_t recorded_microseconds = 0;
  /// Troubles of our own, such as a damaged entry or a full disk.
  uint64_t errors = 0;
  /// Old events are merged, by application, outcome and cause.
  uint64_t count = 1;
  CLKILN_FIELDS(time, application, label, device, step, outcome, cause, reason, options, key, code, microseconds,
                recorded_microseconds, errors, count)

  void add_reason(std::string_view more) { reason += fmt::format("{}{}", reason.empty() ? "" : "; ", more); }
  void add_error(std::string_view more) {
    add_reason(more);
    ++errors;
  }
};

struct Counters {
  static constexpr std::string_view kind = "CNTR";

  int64_t hits = 0;
  int64_t misses = 0;
  int64_t bypassed = 0;
  int64_t errors = 0;
  /// For hits, the recorded build time less the measured load time.
  int64_t saved_microseconds = 0;
  int64_t compile_microseconds = 0;
  int64_t worker_microseconds = 0;
  CLKILN_FIELDS(hits, misses, bypassed, errors, saved_microseconds, compile_microseconds, worker_microseconds)

  void add(const Event& event);
};

struct Journal {
  /// Oldest first.
  std::vector<Event> recent;
  std::vector<Event> merged;
};

/// Waits for nobody. Returns whether the journal has grown enough to be compacted.
bool append_event(const CacheFolder& cache, const Event& event);
Journal read_journal(const CacheFolder& cache);
void compact_journal(const CacheFolder& cache);

/// Since they were last zeroed.
Counters read_counters(const CacheFolder& cache);
void zero_counters(const CacheFolder& cache);

}  // namespace clkiln
