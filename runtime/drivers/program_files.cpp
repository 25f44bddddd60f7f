#include "runtime/drivers/program_files.h"

#include <algorithm>
#include <set>
#include <thread>

#include "runtime/support/os/files.h"
#include "runtime/support/os/libraries.h"
#include "runtime/support/os/system.h"
#include "runtime/support/os/watched_opens.h"

namespace clkiln {
namespace {

/// One that a thread of the driver's has made for work that we cannot name yet.
struct LooseLookup {
  uint64_t number = 0;
  std::thread::id thread;
  std::string path;
  Time time{};
};

struct Shared {
  std::mutex mutex;
  bool is_watching = false;
  std::string mark_of_folder;
  std::string borrowed_folder;
  std::multimap<std::string_view, const DriverFile*> offered;
  std::set<const ProgramFiles::Call*> calls;
  /// There are some only while launches are under way.
  std::vector<LooseLookup> loose;
  uint64_t lookups = 0;
  uint64_t launches = 0;
  size_t launches_joining = 0;
  size_t launches_under_way = 0;
};

Shared& shared() {
  static Shared& state = *new Shared;  // never destroyed: the driver's threads outlive exit handlers
  return state;
}

thread_local const ProgramFiles::Call* call_of_this_thread = nullptr;
/// Mesa's writer looks whether a file is there already, long after the work that it was for.
thread_local bool is_the_writer = false;

/// Such as "0a/1b2c…". Empty for any other path.
std::string name_in_cache(std::string_view path) {
  const size_t at = path.rfind(shared().mark_of_folder);
  const std::string_view name = at == std::string_view::npos ? "" : path.substr(at + shared().mark_of_folder.size());
  return name.size() > 32 && name[2] == '/' ? std::string(name) : "";
}

std::optional<std::string> offered_file(const std::string& name) {
  const auto found = shared().offered.find(name);
  if (found != shared().offered.end()) return found->second->bytes;
  return shared().borrowed_folder.empty() ? std::nullopt : read_file_if_present(shared().borrowed_folder + "/" + name);
}

}  // namespace

std::string folder_of_own_files(const OwnFiles& rules, const Strings& variables) {
  for (const std::string& place : strings_of(rules.places)) {
    const size_t end = std::min(place.find('/'), place.size());
    const std::string value = value_in(variables, place.substr(1, end - 1));
    if (!value.empty()) return fmt::format("{}{}/{}", value, place.substr(end), rules.folder);
  }
  return {};
}

Strings variables_for_own_files(const OwnFiles& rules, const Strings& variables) {
  const Strings names = strings_of(rules.layout_variables);
  const auto is_set = [&](const std::string& name) { return !value_in(variables, name).empty(); };
  if (names.empty() || std::ranges::any_of(names, is_set)) return {};
  const std::string folder = folder_of_own_files(rules, variables);
  if (folder.empty() || exists(fmt::format("{}/{}", folder_of(folder), rules.database_folder))) return {};
  return {names[0] + "=1"};
}

Strings libraries_with_own_files(const OwnFiles& rules) {
  Strings libraries = loaded_libraries();
  std::erase_if(libraries, [&](const std::string& path) { return !matches_any(rules.libraries, name_of(path)); });
  return libraries;
}

void watch_own_files(const OwnFiles& rules) {
  std::unique_lock lock(shared().mutex);
  if (shared().is_watching) return;
  shared().is_watching = true;
  shared().mark_of_folder = fmt::format("/{}/", rules.folder);
  lock.unlock();  // the dynamic linker has a lock of its own
  for (const std::string& library : libraries_with_own_files(rules)) watch_opens(library, ProgramFiles::see_open);
}

BorrowedFiles::BorrowedFiles(const OwnFiles& rules, const std::string& library, const std::string& folder) {
  const SharedLibrary stays_loaded(library, SharedLibrary::Binding::lazy);
  try {
    watch_own_files(rules);
  } catch (const Error&) {
    return;  // the driver then makes its files itself
  }
  const std::lock_guard lock(shared().mutex);
  shared().borrowed_folder = folder;
}

BorrowedFiles::~BorrowedFiles() {
  const std::lock_guard lock(shared().mutex);
  shared().borrowed_folder.clear();
  shared().is_watching = false;  // the driver's start may have loaded further libraries
}

std::optional<std::string> ProgramFiles::see_open(std::string_view path, bool only_reads) {
  Shared& state = shared();
  const std::lock_guard lock(state.mutex);
  const std::string name = name_in_cache(path);
  if (name.empty()) return std::nullopt;
  if (!only_reads) is_the_writer = true;
  if (is_the_writer) return std::nullopt;
  const bool has_one_cause = state.calls.size() == 1 && state.launches_under_way == 0;
  const Call* call = call_of_this_thread == nullptr && has_one_cause ? *state.calls.begin() : call_of_this_thread;
  if (call != nullptr && call->files_ != nullptr) {
    call->files_->lookups_.try_emplace(name, Lookup{std::string(path), now()});
    call->files_->has_had_lookups_ = true;
  }
  if (call == nullptr && state.launches_under_way > 0)
    state.loose.push_back({state.lookups++, std::this_thread::get_id(), std::string(path), now()});
  return offered_file(name);
}

ProgramFiles::Call::Call(ProgramFiles* files) : files_(files), outer_(call_of_this_thread) {
  const std::lock_guard lock(shared().mutex);
  shared().calls.insert(this);
  call_of_this_thread = this;
}

ProgramFiles::Call::~Call() {
  const std::lock_guard lock(shared().mutex);
  shared().calls.erase(this);
  call_of_this_thread = outer_;
}

ProgramFiles::Launch::Launch(std::shared_ptr<ProgramFiles> files) : files_(std::move(files)) {
  Shared& state = shared();
  const std::lock_guard lock(state.mutex);
  first_lookup_ = state.lookups;
  number_ = ++state.launches;
  is_crowded_ = state.launches_joining > 0;
  ++state.launches_joining;
  ++state.launches_under_way;
}

void ProgramFiles::Launch::has_joined_queue() {
  const std::lock_guard lock(shared().mutex);
  if (shared().launches != number_) is_crowded_ = true;
}

void ProgramFiles::Launch::end_joining() {
  const std::lock_guard lock(shared().mutex);
  --shared().launches_joining;
}

void ProgramFiles::Launch::has_started() {
  Shared& state = shared();
  const std::lock_guard lock(state.mutex);
  const auto is_of_this_thread = [](const LooseLookup& one) { return one.thread == std::this_thread::get_id(); };
  if (files_) files_->has_been_launched_ = true;
  for (const LooseLookup& one : state.loose) {
    if (!files_ || is_crowded_ || !is_of_this_thread(one) || one.number < first_lookup_) continue;
    files_->lookups_.try_emplace(name_in_cache(one.path), Lookup{one.path, one.time, true});
    files_->has_had_lookups_ = true;
  }
  std::erase_if(state.loose, is_of_this_thread);
}

ProgramFiles::Launch::~Launch() {
  const std::lock_guard lock(shared().mutex);
  if (--shared().launches_under_way == 0) shared().loose.clear();
}

ProgramFiles::~ProgramFiles() {
  const std::lock_guard lock(shared().mutex);
  for (const auto& files : offers_) {
    for (const DriverFile& file : *files) {
      const auto [first, end] = shared().offered.equal_range(file.name);
      const auto ours = std::find_if(first, end, [&](const auto& offer) { return offer.second == &file; });
      if (ours != end) shared().offered.erase(ours);
    }
  }
}

void ProgramFiles::offer(const std::shared_ptr<const DriverFiles>& files) {
  const std::lock_guard lock(shared().mutex);
  offers_.push_back(files);
  for (const DriverFile& file : *files) shared().offered.emplace(file.name, &file);
}

void ProgramFiles::count_as_taken(const DriverFiles& files) {
  const std::lock_guard lock(shared().mutex);
  for (const DriverFile& file : files) lookups_[file.name].is_taken = true;
}

ProgramFiles::News ProgramFiles::take_news() {
  News news;
  const std::lock_guard lock(shared().mutex);
  for (auto& [name, lookup] : lookups_) {
    if (lookup.is_taken) continue;
    std::optional<std::string> bytes = offered_file(name);
    const std::optional<FileStatus> written = bytes ? std::nullopt : status_of(lookup.path);
    if (written) bytes = read_file_if_present(lookup.path);
    if (!bytes) continue;
    if (written && lookup.is_for_launch) news.launch_time += std::max<Duration>(0s, written->modified_at - lookup.time);
    news.files.push_back({name, std::move(*bytes)});
    lookup.is_taken = true;
  }
  return news;
}

DriverFiles ProgramFiles::take_until_complete(Duration patience) {
  const Stopwatch waiting;
  DriverFiles files = take_news().files;
  while (awaits_any() && waiting.elapsed() < patience) {
    std::this_thread::sleep_for(2ms);
    std::ranges::move(take_news().files, std::back_inserter(files));
  }
  return files;
}

bool ProgramFiles::awaits_any() const {
  const std::lock_guard lock(shared().mutex);
  return std::ranges::any_of(lookups_, [](const auto& lookup) { return !lookup.second.is_taken; });
}

bool ProgramFiles::has_been_launched() const {
  const std::lock_guard lock(shared().mutex);
  return has_been_launched_;
}

bool ProgramFiles::has_had_lookups() const {
  const std::lock_guard lock(shared().mutex);
  return has_had_lookups_;
}

std::mutex& ProgramFiles::mutex() { return shared().mutex; }

}  // namespace clkiln
