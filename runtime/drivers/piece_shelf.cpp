#include "runtime/drivers/piece_shelf.h"

#include <algorithm>
#include <map>
#include <thread>

#include "runtime/drivers/binaries.h"
#include "runtime/support/os/files.h"
#include "runtime/support/os/watched_files.h"

namespace clkiln {
namespace {

struct AwaitedFile {
  std::weak_ptr<PieceShelf> shelf;
  Lookup lookup;
};

/// By path.
using AwaitedFiles = std::multimap<std::string, AwaitedFile, std::less<>>;

AwaitedFiles& awaited_files() {
  static AwaitedFiles& files = *new AwaitedFiles;  // never destroyed: the driver's threads outlive exit handlers
  return files;
}

void await_file(const std::shared_ptr<PieceShelf>& shelf, const Lookup& lookup) {
  const std::lock_guard lock(mutex_of_pieces());
  const auto [first, end] = awaited_files().equal_range(lookup.path);
  const auto is_for_shelf = [&](const auto& awaited) { return awaited.second.shelf.lock() == shelf; };
  if (std::none_of(first, end, is_for_shelf)) awaited_files().emplace(lookup.path, AwaitedFile{shelf, lookup});
}

std::vector<AwaitedFile> those_who_await(std::string_view path) {
  const std::lock_guard lock(mutex_of_pieces());
  const auto [first, end] = awaited_files().equal_range(path);
  std::vector<AwaitedFile> files;
  for (auto awaited = first; awaited != end; ++awaited) files.push_back(awaited->second);
  return files;
}

void stop_awaiting(std::string_view path) {
  const std::lock_guard lock(mutex_of_pieces());
  const auto [first, end] = awaited_files().equal_range(path);
  awaited_files().erase(first, end);
}

void take_written_file(std::string_view path) {
  for (const auto& [weak_shelf, lookup] : those_who_await(path)) {
    const std::shared_ptr<PieceShelf> shelf = weak_shelf.lock();
    const std::optional<FileStatus> status = status_of(lookup.path);
    std::optional<std::string> bytes = whole_file(lookup.name, lookup.path);
    if (!shelf || !status || !bytes || status->modified_at < lookup.stale_before) continue;
    const Duration time = status->modified_at - lookup.time.value_or(status->modified_at);
    shelf->add(lookup.name, std::move(*bytes), std::max<Duration>(time, 0s));
    const bool is_for_binary = launch_of_piece(lookup.name) == any_launch;  // whose query has an event of its own
    if (time > 0s && !is_for_binary) shelf->note_wait(time);
  }
  stop_awaiting(path);
}

bool awaits_any(const PieceShelf& shelf) {
  const std::lock_guard lock(mutex_of_pieces());
  return std::ranges::any_of(awaited_files(), [&](const auto& one) { return one.second.shelf.lock().get() == &shelf; });
}

}  // namespace

std::optional<std::string> whole_file(const std::string& name, const std::string& path) {
  std::optional<std::string> bytes = read_file_if_present(path);
  return bytes && is_whole_file(name, *bytes) ? std::move(bytes) : std::nullopt;
}

void take_file(const std::shared_ptr<PieceShelf>& shelf, const Lookup& lookup) {
  if (shelf->note_use(lookup.name)) return;
  await_file(shelf, lookup);  // first, since the driver may be writing it just now
  if (exists(lookup.path)) take_written_file(lookup.path);
}

void watch_new_files(const std::string& library) { watch_renames(library, take_written_file); }

void wait_for_files(const PieceShelf& shelf, Duration patience) {
  const Stopwatch waiting;
  while (awaits_any(shelf) && waiting.elapsed() < patience) std::this_thread::sleep_for(2ms);
}

Mutex& mutex_of_pieces() {
  static Mutex& mutex = *new Mutex;
  return mutex;
}

}  // namespace clkiln
