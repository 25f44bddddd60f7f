#include "tools/lib/upkeep/journal_sums.h"

#include <algorithm>
#include <map>
#include <set>
#include <thread>

#include "runtime/cache/ownership.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/system.h"

// A host appends to HOST.open. Compaction renames that to TIME-HOST.closed, and merges closed files into "merged"
// only after a pause, so that a writer that had the file open during the rename loses nothing.

namespace clkiln {
namespace {

constexpr Duration pause_for_writers = 50ms;

struct Merged {
  static constexpr std::string_view kind = "MERG";
  std::vector<Event> events;
  /// Files that are counted here, and that a crash may have left in place.
  Strings absorbed;
  /// For the latest of these events, what their drivers' own caches would hold.
  std::vector<uint64_t> held;
  CLKILN_FIELDS(events, absorbed, held)
};

Merged read_merged(const CacheFolder& cache) {
  return read_record<Merged>(cache.path(Part::journal, "merged")).value_or(Merged{});
}

std::vector<Event> events_in(const std::string& path) {
  std::vector<Event> events;
  for (const std::string& payload : unseal_all(Event::kind, read_file_if_present(path).value_or(""))) {
    events.push_back(unpack<Event>(payload));
  }
  return events;
}

/// Sorts `events`, and adds to `held` what they leave in their drivers' own caches.
void mark_repeats(std::vector<Event>& events, std::vector<uint64_t>& held) {
  std::ranges::stable_sort(events, {}, &Event::time);
  std::set<uint64_t> known(held.begin(), held.end());
  for (Event& event : events) {
    if (event.own_cache == 0 || event.outcome == Outcome::background) continue;
    const uint64_t mark = event.own_cache ^ checksum(event.key);
    event.is_repeat = !known.insert(mark).second;
    if (!event.is_repeat) held.push_back(mark);
  }
}

std::vector<Event> merge(const std::vector<Event>& events) {
  std::map<std::tuple<std::string, Outcome, std::string, bool>, Event> groups;
  for (const Event& event : events) {
    const Event empty{.application = event.application,
                      .outcome = event.outcome,
                      .cause = event.cause,
                      .count = 0,
                      .is_from_remote = event.is_from_remote};
    Event& sum =
        groups.try_emplace({event.application, event.outcome, event.cause, event.is_from_remote}, empty).first->second;
    sum.waited += event.waited;
    sum.overhead += event.overhead;
    sum.count += event.count;
    sum.errors += event.errors;
    sum.duration += event.duration;
    sum.recorded_duration += event.is_repeat ? event.duration : event.recorded_duration;
  }
  std::vector<Event> merged;
  for (auto& [group, sum] : groups) merged.push_back(std::move(sum));
  return merged;
}

Strings segments_ending_in(const CacheFolder& cache, std::string_view ending) {
  Strings names = list_folder(cache.path(Part::journal));
  std::erase_if(names, [&](const std::string& name) {
    return !name.ends_with(ending) || !is_our_file(Part::journal, cache.path(Part::journal, name));
  });
  return names;
}

/// Closed files beyond the newest few, which fit in `room`.
Strings files_to_merge(const CacheFolder& cache, uint64_t room) {
  Strings names = segments_ending_in(cache, ".closed");
  uint64_t bytes = 0;
  for (int kept = 0; !names.empty() && kept < 32; ++kept) {
    const auto status = status_of(cache.path(Part::journal, names.back()));
    if (status) bytes += room_for(status->size);
    if (bytes > room) break;
    names.pop_back();
  }
  return names;
}

/// Returns whether there were any.
bool close_segments(const CacheFolder& cache, uint64_t largest) {
  bool closed = false;
  for (const std::string& name : segments_ending_in(cache, ".open")) {
    const std::string path = cache.path(Part::journal, name);
    const auto status = status_of(path);
    // Each container is a new host that never comes back.
    if (!status || (status->size <= largest && now() - status->modified_at < 24h)) continue;
    const std::string new_name = fmt::format("{:020}-{}.closed", now().time_since_epoch().count(), name);
    if (rename_file(path, cache.path(Part::journal, new_name))) closed = true;
  }
  return closed;
}

/// The sums so far, with the events of the closed files `names` added but not yet summed.
Merged with_events_of(const CacheFolder& cache, const Strings& names) {
  Merged merged = read_merged(cache);
  for (const std::string& name : merged.absorbed) cache.remove(Part::journal, name);
  for (const std::string& name : names)
    std::ranges::move(events_in(cache.path(Part::journal, name)), std::back_inserter(merged.events));
  mark_repeats(merged.events, merged.held);
  merged.absorbed = names;
  return merged;
}

void write_sums(const CacheFolder& cache, Merged merged) {
  merged.events = merge(merged.events);
  cache.write(Part::journal, "merged", seal(merged));
  for (const std::string& name : merged.absorbed) cache.remove(Part::journal, name);
}

void remove_names_from_zero(const CacheFolder& cache, const std::string& applications) {
  std::optional<Counters> zero = read_record<Counters>(cache.path(Part::zero));
  if (!zero) return;
  for (BuildCount& one : std::exchange(zero->builds, {})) {
    if (is_chosen(applications, one.application)) one.application.clear();
    zero->add(one);
  }
  cache.write(Part::zero, "", seal(*zero));
}

/// Waits for the lock, and closes every segment.
File take_whole_journal(const CacheFolder& cache) {
  File lock = cache.create(Part::locks, name_of(Part::journal), Access::read_and_write);
  lock.lock();
  if (close_segments(cache, 0)) std::this_thread::sleep_for(pause_for_writers);
  return lock;
}

Counters all_time_counters(const CacheFolder& cache) {
  const Journal journal = read_journal(cache);
  Counters counters;
  for (const Event& event : journal.merged) counters.add(event);
  for (const Event& event : journal.recent) counters.add(event);
  return counters;
}

}  // namespace

void Counters::add(const BuildCount& more) {
  const auto kind_of = [](const BuildCount& one) {
    return std::tie(one.application, one.outcome, one.cause, one.is_from_remote);
  };
  const auto place = std::ranges::lower_bound(builds, kind_of(more), {}, kind_of);
  if (place != builds.end() && kind_of(*place) == kind_of(more))
    place->count += more.count;
  else
    builds.insert(place, more);
}

void Counters::add(const Event& event) {
  const auto count = static_cast<int64_t>(event.count);
  errors += static_cast<int64_t>(event.errors);
  const bool is_about_a_guess = event.has_cause(Cause::built_ahead);
  if (event.outcome == Outcome::background) {
    (event.is_late_compile() ? compile_time : worker_time) += event.duration;
    if (is_about_a_guess) built_ahead += count;
    return;
  }
  waited_time += event.waited;
  if (!event.was_loaded()) {
    (event.outcome == Outcome::miss ? misses : bypassed) += count;
    compile_time += event.duration - event.waited;
    saved_time -= event.overhead;
    add(BuildCount{event.application, event.outcome, event.cause, false, count});
    return;
  }
  const bool is_hit = event.outcome == Outcome::hit && !is_about_a_guess;
  (is_hit ? hits : reused) += count;
  if (is_about_a_guess) used_ahead += count;
  if (is_hit && event.is_from_remote) remote_hits += count;
  add(BuildCount{event.application, is_hit ? Outcome::hit : Outcome::reused, "", is_hit && event.is_from_remote,
                 count});
  if (!event.is_repeat) saved_time += event.recorded_duration - event.duration;
}

std::vector<Event> read_events(const std::string& path) {
  std::vector<Event> events = events_in(path);
  std::vector<uint64_t> held;
  mark_repeats(events, held);
  return events;
}

std::vector<Event> with_late_compiles_in_builds(std::vector<Event> events) {
  std::vector<Event> joined;
  std::map<std::pair<std::string, CacheKey>, size_t> latest_builds;
  for (Event& event : events) {
    const auto build = latest_builds.find({event.run, event.key});
    if (event.is_late_compile() && build != latest_builds.end()) {
      Event& whole = joined[build->second];
      whole.duration += event.duration;
      whole.time_after_build += event.duration;
      if (!event.reason.empty()) whole.add_reason(event.reason);
      continue;
    }
    if (event.outcome != Outcome::background) latest_builds[{event.run, event.key}] = joined.size();
    joined.push_back(std::move(event));
  }
  return joined;
}

Journal read_journal(const CacheFolder& cache) {
  std::map<std::string, std::vector<Event>> files;
  Strings names;
  do {  // until no compaction interferes
    names = list_folder(cache.path(Part::journal));
    files.clear();
    for (const std::string& name : names) {
      if (matches_any({"*.open", "*.closed"}, name)) files[name] = events_in(cache.path(Part::journal, name));
    }
  } while (list_folder(cache.path(Part::journal)) != names);
  Merged merged = read_merged(cache);
  for (const std::string& name : merged.absorbed) files.erase(name);
  Journal journal{{}, std::move(merged.events)};
  for (auto& [name, events] : files) std::ranges::move(events, std::back_inserter(journal.recent));
  mark_repeats(journal.recent, merged.held);
  return journal;
}

void compact_journal(const CacheFolder& cache, uint64_t room) {
  const File lock = cache.try_lock(name_of(Part::journal));
  if (!lock) return;
  room = std::clamp(room, 4 * block_size, 2 * journal_segment_size);
  const bool closed = close_segments(cache, room / 2);
  const Strings names = files_to_merge(cache, room * 3 / 4);
  if (names.empty()) return;
  if (closed) std::this_thread::sleep_for(pause_for_writers);
  Merged merged = with_events_of(cache, names);
  merged.held.erase(merged.held.begin(),
                    merged.held.end() - std::min<int64_t>(std::ssize(merged.held), static_cast<int64_t>(room / 64)));
  write_sums(cache, std::move(merged));
}

void reduce_journal_to_counters(const CacheFolder& cache) {
  try {
    const File lock = take_whole_journal(cache);
    remove_names_from_zero(cache, "");
    Merged merged = with_events_of(cache, segments_ending_in(cache, ".closed"));
    if (merged.events.empty() && merged.absorbed.empty()) return;
    for (Event& event : merged.events) event.application.clear();
    write_sums(cache, std::move(merged));
  } catch (const SystemError& error) {
    if (!error.is_for_lack_of_room()) throw;
    for (const std::string& name : list_folder(cache.path(Part::journal))) cache.remove(Part::journal, name);
    cache.remove(Part::zero, "");
  }
}

void reduce_journal_to_counters(const CacheFolder& cache, const std::string& applications) {
  const File lock = take_whole_journal(cache);
  remove_names_from_zero(cache, applications);
  Merged merged = with_events_of(cache, {});
  for (const std::string& name : segments_ending_in(cache, ".closed")) {
    const size_t merged_before = merged.events.size();
    std::string others;
    for (Event& event : events_in(cache.path(Part::journal, name))) {
      // A guess may have come from one of their plans.
      const bool may_be_guess = event.outcome == Outcome::background && !event.run.empty();
      if (may_be_guess || is_chosen(applications, event.application))
        merged.events.push_back(std::move(event));
      else
        others += seal(event);
    }
    if (merged.events.size() > merged_before) cache.write(Part::journal, name, others);
  }
  mark_repeats(merged.events, merged.held);
  for (Event& event : merged.events) {
    if (is_chosen(applications, event.application)) event.application.clear();
  }
  write_sums(cache, std::move(merged));
}

Counters read_counters(const CacheFolder& cache) {
  Counters counters = all_time_counters(cache);
  const Counters zero = read_record<Counters>(cache.path(Part::zero)).value_or(Counters{});
  for (const auto count : {&Counters::hits, &Counters::misses, &Counters::bypassed, &Counters::errors,
                           &Counters::built_ahead, &Counters::used_ahead, &Counters::reused, &Counters::remote_hits}) {
    counters.*count = std::max<int64_t>(0, counters.*count - zero.*count);
  }
  for (const auto time : {&Counters::compile_time, &Counters::worker_time, &Counters::waited_time})
    counters.*time = std::max<Duration>(0s, counters.*time - zero.*time);
  counters.saved_time -= zero.saved_time;
  for (BuildCount earlier : zero.builds) {
    earlier.count = -earlier.count;
    counters.add(earlier);
  }
  std::erase_if(counters.builds, [](const BuildCount& one) { return one.count <= 0; });
  return counters;
}

void zero_counters(const CacheFolder& cache) { cache.write(Part::zero, "", seal(all_time_counters(cache))); }

}  // namespace clkiln
