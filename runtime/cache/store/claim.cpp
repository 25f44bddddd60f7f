#include "runtime/cache/store/claim.h"

#include <condition_variable>

#include "runtime/support/envelope.h"
#include "runtime/support/os/process.h"
#include "runtime/support/os/resources.h"
#include "runtime/support/os/system.h"

namespace clkiln {
namespace {

constexpr Duration beat_period = 100ms;
constexpr Duration longest_pause = 1500ms;

/// Only those for whom this is the same can see each other's processes, and by the same ids. It starts a claim, and
/// so has the mark of our files.
std::string process_space() {
  const auto space = status_of("/proc/self/ns/pid");
  return fmt::format("{} {}/{}/{}", envelope_magic, host_name(), space ? space->id.second : 0, this_user());
}

/// Empty if we cannot see its process.
std::string holder_of(const std::string& claim) {
  const Strings lines = split(claim, "\n");
  return lines.size() > 2 && lines[0] == process_space() ? lines[1] : "";
}

/// Follows the process that holds a claim.
class HolderWatch {
 public:
  bool is_worth_waiting_for(const std::string& holder) {
    const ProcessId process = std::atoi(holder.c_str());
    if (holder.empty()) return true;
    if (process_identity(process) != holder) return false;
    if (lend_priority(process)) return true;
    const Duration interval = since_.elapsed();
    if (starved_ && interval < 150ms) return true;
    const std::optional<Duration> before = std::exchange(starved_, time_without_core(process));
    since_ = {};
    return !before || *starved_ - *before < interval * 3 / 4;
  }

 private:
  std::optional<Duration> starved_;
  Stopwatch since_;
};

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
  HolderWatch holder;
  const Stopwatch all;
  while (true) {
    const auto claim = read_claim(cache, key);
    if (!claim) return true;
    if (*claim != seen) unchanged = Stopwatch();
    seen = *claim;
    if (unchanged.elapsed() > longest_pause || all.elapsed() > patience) break;
    if (!holder.is_worth_waiting_for(holder_of(seen))) break;
    std::this_thread::sleep_for(std::min<Duration>(20ms, 1ms + all.elapsed() / 100));
  }
  if (read_claim(cache, key) == seen) remove_file(cache.path(Part::claims, key));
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
    file_.write(fmt::format("{}\n{}\n.", process_space(), process_identity(this_process())));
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
    return (compiler_ == Compiler::this_thread ? thread_clock : ProcessorClock::of_this_process()).time_used();
  };
  Duration used = time_used();
  while (!never.wait_for(lock, stop, beat_period, [&] { return stop.stop_requested(); })) {
    const Duration before = std::exchange(used, time_used());
    // Closing a descriptor is what sends its bytes to an NFS server.
    if (compiler_ == Compiler::elsewhere || used - before >= 1ms) file_.duplicate().write(".");
  }
}

}  // namespace clkiln
