#include "runtime/cache/claim.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <condition_variable>
#include <csignal>
#include <ctime>

#include "runtime/support/process.h"
#include "runtime/support/system.h"

namespace clkiln {
namespace {

constexpr std::chrono::milliseconds beat_period(100);
constexpr int64_t longest_pause = milliseconds(1500);

/// Process ids mean the same only to those for whom this is the same.
std::string process_space() {
  const auto space = status_of("/proc/self/ns/pid");
  return fmt::format("{}/{}", host_name(), space ? space->st_ino : 0);
}

bool holder_has_died(const std::string& claim) {
  const Strings lines = split(claim, "\n");
  return lines.size() > 2 && lines[0] == process_space() && process_identity(std::atoi(lines[1].c_str())) != lines[1];
}

/// Returns true if the holder finished, and false if it was given up and its claim removed.
bool wait_for_holder(const std::string& path) {
  std::string seen;
  Stopwatch unchanged;
  for (const Stopwatch all; true;
       sleep_microseconds(std::min(milliseconds(50), milliseconds(1) + all.microseconds() / 50))) {
    const auto claim = read_file_if_present(path);  // opening it gets past NFS's cache of attributes
    if (!claim) return true;
    if (std::exchange(seen, *claim) != *claim) unchanged = Stopwatch();
    if (unchanged.microseconds() > longest_pause || holder_has_died(seen)) break;
  }
  if (read_file_if_present(path) == seen) unlink(path.c_str());
  return false;
}

}  // namespace

Claim::Claim(const CacheFolder& cache, const std::string& key) : path_(cache.path("claims", key)) {
  try {
    // After a holder that finished without an entry, all compile at once: a build that fails must not fail in turns.
    for (int tries = 0; tries < 3 && !take() && errno == EEXIST; ++tries) {
      waited_ = true;
      if (wait_for_holder(path_)) break;
    }
    if (!file_) return;
    file_.write(fmt::format("{}\n{}\n.", process_space(), process_identity(getpid())));
    const BlockedSignals none_for_our_thread;
    heart_ = std::jthread([this](const std::stop_token& stop) { beat(stop); });
  } catch (const std::exception&) {
    return;  // the worst that follows is a second compile
  }
}

Claim::~Claim() {
  heart_ = {};
  struct stat ours {};
  if (file_ && fstat(file_.descriptor(), &ours) == 0 && ours.st_nlink > 0) unlink(path_.c_str());
}

bool Claim::take() {
  mkdir(folder_of(path_).c_str(), 0777);
  file_ = File::open(path_, O_WRONLY | O_CREAT | O_EXCL | O_APPEND);
  return static_cast<bool>(file_);
}

void Claim::beat(const std::stop_token& stop) const {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  for (std::clock_t used = std::clock();
       !never.wait_for(lock, stop, beat_period, [&] { return stop.stop_requested(); });) {
    const std::clock_t before = std::exchange(used, std::clock());
    if (!elsewhere_ && used - before < CLOCKS_PER_SEC / 1000) continue;
    // Closing a descriptor is what sends its bytes to an NFS server.
    const File copy(fcntl(file_.descriptor(), F_DUPFD_CLOEXEC, 3));
    if (::write(copy.descriptor(), ".", 1) != 1) return;
  }
}

}  // namespace clkiln
