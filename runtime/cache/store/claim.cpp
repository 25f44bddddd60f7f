#include "runtime/cache/store/claim.h"

#include <climits>
#include <condition_variable>

#include "runtime/support/envelope.h"
#include "runtime/support/os/process.h"
#include "runtime/support/os/resources.h"
#include "runtime/support/os/system.h"

namespace clkiln {
namespace {

// A claim has four lines: the holder's process space, its process, its niceness, and a mark for each beat in which it
// has worked.
constexpr Duration beat_period = 50ms;
constexpr std::string_view mark_of_work = ".";
/// It has had a third of a core or more.
constexpr std::string_view mark_of_speed = "+";
constexpr Duration longest_pause = 1500ms;
/// For a holder of lower priority. It covers a beat that is lost to a linker, whose time counts only once it has ended.
constexpr Duration longest_slow_spell = 160ms;

/// Only those for whom this is the same can see each other's processes, and by the same ids. It starts a claim, and
/// so has the mark of our files.
std::string process_space() {
  const auto space = status_of("/proc/self/ns/pid");
  return fmt::format("{} {}/{}/{}", envelope_magic, host_name(), space ? space->id.second : 0, this_user());
}

/// As far as we can see its process.
bool holder_has_ended(const std::string& claim) {
  const Strings lines = split(claim, "\n");
  return lines.size() > 2 && lines[0] == process_space() && process_identity(std::atoi(lines[1].c_str())) != lines[1];
}

int niceness_of_holder(const std::string& claim) {
  const Strings lines = split(claim, "\n");
  return lines.size() > 3 ? std::atoi(lines[2].c_str()) : INT_MIN;
}

std::optional<std::string> read_claim(const CacheFolder& cache, const CacheKey& key) {
  try {
    const std::string path = cache.path(Part::claims, key);
    if (auto claim = read_file_if_present(path)) return claim;  // opening it gets past NFS's cache of attributes
    cache.look_again(Part::claims, key);
    return read_file_if_present(path);
  } catch (const SystemError& error) {
    if (!error.is_stale()) throw;
    return std::nullopt;  // its holder has just removed it
  }
}

/// Returns true if the holder finished, and false if it was given up and its claim removed.
bool wait_for_holder(const CacheFolder& cache, const CacheKey& key, Duration patience) {
  std::string seen;
  Stopwatch unchanged;
  Stopwatch slow;
  const Stopwatch all;
  const int own_niceness = niceness();
  while (true) {
    const auto claim = read_claim(cache, key);
    if (!claim) return true;
    if (*claim != seen) unchanged = Stopwatch();
    if (*claim != seen && (seen.empty() || claim->ends_with(mark_of_speed))) slow = Stopwatch();
    seen = *claim;
    const bool is_starved = niceness_of_holder(seen) > own_niceness && slow.elapsed() > longest_slow_spell;
    if (is_starved || unchanged.elapsed() > longest_pause || all.elapsed() > patience || holder_has_ended(seen)) break;
    std::this_thread::sleep_for(std::min<Duration>(20ms, 1ms + all.elapsed() / 100));
  }
  if (read_claim(cache, key).value_or("").starts_with(seen)) remove_file(cache.path(Part::claims, key));
  return false;
}

}  // namespace

Claim::Claim(const CacheFolder& cache, const CacheKey& key, Duration timeout) : path_(cache.path(Part::claims, key)) {
  try {
    const Stopwatch all;
    // After a holder that finished without an entry, all compile at once: a build that fails must not fail in turns.
    for (int tries = 0; tries < 3; ++tries) {
      file_ = cache.create_new(Part::claims, key, Access::append);
      if (file_) break;
      waited_ = true;
      if (all.elapsed() >= timeout || wait_for_holder(cache, key, timeout - all.elapsed())) break;
    }
    if (!file_) return;
    file_.write(
        fmt::format("{}\n{}\n{}\n{}", process_space(), process_identity(this_process()), niceness(), mark_of_work));
    const ProcessorClock thread_clock = ProcessorClock::of_this_thread();
    const BlockedSignals none_for_our_thread;
    heart_ = std::jthread([this, thread_clock](const std::stop_token& stop) {
      try {
        beat(stop, thread_clock);
      } catch (const std::exception&) {
        return;  // others then stop waiting for us
      }
    });
  } catch (const std::exception&) {
    return;  // the worst that follows is a second compile
  }
}

Claim::~Claim() {
  heart_ = {};
  try {
    if (file_ && !file_.status().is_removed) remove_file(path_);
  } catch (const std::exception&) {
    return;  // another client of NFS has removed it
  }
}

void Claim::beat(const std::stop_token& stop, ProcessorClock thread_clock) const {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  const auto time_used = [&] {
    const ProcessorClock clock = compiler_ == Compiler::this_thread ? thread_clock : ProcessorClock::of_this_process();
    return clock.time_used_with_children();
  };
  Duration used = time_used();
  Stopwatch since_last_beat;
  Stopwatch waiting;
  while (!never.wait_for(lock, stop, beat_period, [&] { return stop.stop_requested(); })) {
    const Duration before = std::exchange(used, time_used());
    const Duration interval = std::exchange(since_last_beat, {}).elapsed();
    if (compiler_ != Compiler::none) waiting = Stopwatch();
    const bool is_excused = compiler_ == Compiler::none && waiting.elapsed() < longest_pause;
    const bool has_core = is_excused || used - before >= interval / 3;
    const bool is_here = compiler_ == Compiler::this_thread || compiler_ == Compiler::this_process;
    if (is_here && used - before < 500us) continue;
    // Closing a descriptor is what sends its bytes to an NFS server.
    file_.duplicate().write(has_core ? mark_of_speed : mark_of_work);
  }
}

}  // namespace clkiln
