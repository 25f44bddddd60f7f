// Reading the journal, counting its events, and keeping it small.
#pragma once

#include "runtime/cache/journal/journal.h"

namespace clkiln {

/// The builds of one application that had one outcome for one cause.
struct BuildCount {
  std::string application;
  Outcome outcome = Outcome::hit;
  /// For a miss or a bypass.
  std::string cause;
  bool is_from_remote = false;
  int64_t count = 0;
  CLKILN_FIELDS(application, outcome, cause, is_from_remote, count)
};

struct Counters {
  static constexpr std::string_view kind = "CNTR";

  int64_t hits = 0;
  int64_t misses = 0;
  int64_t bypassed = 0;
  int64_t errors = 0;
  /// What loading has spared the builds that are no repeats, less the overhead of all others. It may be negative.
  Duration saved_time{};
  Duration compile_time{};
  Duration worker_time{};
  int64_t built_ahead = 0;
  /// Those of them that the run for which they were built has used.
  int64_t used_ahead = 0;
  /// Those, and the other builds that were loaded but are no hits.
  int64_t reused = 0;
  int64_t remote_hits = 0;
  Duration waited_time{};
  /// Sorted, and each kind once.
  std::vector<BuildCount> builds;
  CLKILN_FIELDS(hits, misses, bypassed, errors, saved_time, compile_time, worker_time, built_ahead, used_ahead, reused,
                remote_hits, waited_time, builds)

  void add(const Event& event);
  void add(const BuildCount& more);
};

struct Journal {
  /// Oldest first.
  std::vector<Event> recent;
  std::vector<Event> merged;
};

/// Those of a file of events, in the order of their times, with the repeats marked that follow from them alone.
std::vector<Event> read_events(const std::string& path);

/// What a driver has compiled after a build becomes part of that build's event, if that is among them.
std::vector<Event> with_late_compiles_in_builds(std::vector<Event> events);

Journal read_journal(const CacheFolder& cache);
/// Merges old events into sums, so that the recent ones take about `room`, and never more than 1 MiB.
void compact_journal(const CacheFolder& cache, uint64_t room = UINT64_MAX);
/// Merges all events into sums that name no application. Where the disk has no room for those, it only removes.
void reduce_journal_to_counters(const CacheFolder& cache);
/// The same for the events of the applications that fit a shell pattern.
void reduce_journal_to_counters(const CacheFolder& cache, const std::string& applications);

/// Since they were last zeroed.
Counters read_counters(const CacheFolder& cache);
void zero_counters(const CacheFolder& cache);

}  // namespace clkiln
