#include "runtime/drivers/mesa/program_files.h"

#include <algorithm>
#include <map>
#include <set>
#include <thread>

#include "runtime/support/os/files.h"
#include "runtime/support/os/watched_files.h"

namespace clkiln {
namespace {

/// One that a thread of the driver's has made for work that we cannot name yet.
struct LooseLookup {
  uint64_t number = 0;
  std::thread::id thread;
  Lookup lookup;
};

/// What the driver is doing.
struct Activity {
  std::set<std::string> watched_libraries;
  std::string mark_of_folder;
  Time compiler_changed_at;
  std::multiset<ProgramFiles*> calls;
  /// For how many launches that have not started each program's files may be needed.
  std::map<ProgramFiles*, size_t> launches_under_way;
  /// There are some only while launches are under way.
  std::vector<LooseLookup> loose;
  uint64_t lookups = 0;
  uint64_t launches = 0;
  size_t launches_joining = 0;
};

Activity& activity() {
  static Activity& state = *new Activity;  // never destroyed: the driver's threads outlive exit handlers
  return state;
}

/// Those that may compile, and are in no Call.
std::atomic<size_t> doubtful_calls = 0;
thread_local bool is_in_doubtful_call = false;
thread_local ProgramFiles* files_of_this_thread = nullptr;
/// Mesa's writer looks whether a file is there already, long after the work that it was for.
thread_local bool is_the_writer = false;

/// Such as "0a/1b2c…". Empty for any other path.
std::string name_in_cache(std::string_view path) {
  const size_t at = path.rfind(activity().mark_of_folder);
  const std::string_view name = at == std::string_view::npos ? "" : path.substr(at + activity().mark_of_folder.size());
  return name.size() > 32 && name[2] == '/' ? std::string(name) : "";
}

Time latest_change_of(const Strings& paths) {
  Time latest;
  for (const std::string& path : paths)
    latest = std::max(latest, std::chrono::floor<Duration>(status_of(path).value_or(FileStatus()).changed_at));
  return latest;
}

/// Null if there is any doubt.
ProgramFiles* owner_of_lookup() {
  if (files_of_this_thread != nullptr) return files_of_this_thread;
  const Activity& state = activity();
  const bool has_one_cause = state.calls.size() == 1 && state.launches_under_way.empty() && doubtful_calls == 0;
  return has_one_cause ? *state.calls.begin() : nullptr;
}

/// The driver below the doubt.
Dispatch doubted_driver{};

template <typename Argument>
bool is_callback(Argument argument) {
  if constexpr (std::is_function_v<std::remove_pointer_t<Argument>>) return argument != nullptr;
  return false;
}

/// It has no destructor to run, since the application's callback may end its thread.
template <auto Function, typename Result, typename... Arguments>
Result CL_API_CALL call_in_doubt(Arguments... arguments) {
  if (files_of_this_thread != nullptr) return (doubted_driver.*Function)(arguments...);
  ++doubtful_calls;
  const bool was_in_doubtful_call = std::exchange(is_in_doubtful_call, true);
  const Result result = (doubted_driver.*Function)(arguments...);
  is_in_doubtful_call = was_in_doubtful_call;
  const bool may_go_on = (is_callback(arguments) || ...);
  if (!may_go_on) --doubtful_calls;
  return result;
}

template <auto... Functions>
void cast_doubt_on(Dispatch& table) {
  ((table.*Functions = call_in_doubt<Functions>), ...);
}

}  // namespace

void watch_own_files(const OwnFiles& rules, const Strings& compiler_files) {
  for (const std::string& library : libraries_with_own_files(rules)) {
    std::unique_lock lock(mutex_of_pieces());
    if (!activity().watched_libraries.insert(library).second) continue;
    activity().mark_of_folder = fmt::format("/{}/", rules.folder);
    activity().compiler_changed_at = latest_change_of(compiler_files);
    lock.unlock();  // the dynamic linker has a lock of its own
    watch_new_files(library);
    watch_opens(library, ProgramFiles::see_open);
  }
}

Dispatch with_doubt_about_other_calls(const Dispatch& driver) {
  doubted_driver = driver;
  Dispatch table = driver;
  cast_doubt_on<&Dispatch::clCreateProgramWithBinary, &Dispatch::clCreateProgramWithIL, &Dispatch::clBuildProgram,
                &Dispatch::clCompileProgram, &Dispatch::clLinkProgram, &Dispatch::clCreateKernel,
                &Dispatch::clCreateKernelsInProgram, &Dispatch::clCloneKernel>(table);
  return table;
}

std::optional<std::string> ProgramFiles::see_open(std::string_view path, bool only_reads) {
  Activity& state = activity();
  std::unique_lock lock(mutex_of_pieces());
  const std::string name = name_in_cache(path);
  if (!name.empty() && !only_reads) is_the_writer = true;
  const bool is_nobodys = is_in_doubtful_call && files_of_this_thread == nullptr;
  if (name.empty() || is_the_writer || is_nobodys) return std::nullopt;

  // A name is a hash of all that went into its file, so whoever has such a file may lend it.
  std::set<std::shared_ptr<PieceShelf>> lenders;
  Lookup lookup{.name = name, .path = std::string(path), .stale_before = state.compiler_changed_at};
  ProgramFiles* const owner = owner_of_lookup();
  if (owner != nullptr) {
    owner->has_had_lookups_ = true;
    lenders.insert(owner->shelf_);
  } else {
    for (const ProgramFiles* files : state.calls) lenders.insert(files->shelf_);
    for (const auto& [files, count] : state.launches_under_way) {
      if (files != nullptr) lenders.insert(files->shelf_);
    }
    lookup.time = now();
    if (!state.launches_under_way.empty()) state.loose.push_back({state.lookups++, std::this_thread::get_id(), lookup});
  }
  lock.unlock();

  std::optional<std::string> bytes;
  for (const std::shared_ptr<PieceShelf>& shelf : lenders) {
    if (!bytes) bytes = shelf->find(name);
  }
  if (owner != nullptr) take_file(*lenders.begin(), lookup);
  return bytes;
}

ProgramFiles::Call::Call(ProgramFiles& files) : files_(files), outer_(files_of_this_thread) {
  const std::lock_guard lock(mutex_of_pieces());
  activity().calls.insert(&files_);
  files_of_this_thread = &files_;
}

ProgramFiles::Call::~Call() {
  const std::lock_guard lock(mutex_of_pieces());
  activity().calls.erase(activity().calls.find(&files_));
  files_of_this_thread = outer_;
}

ProgramFiles::Launch::Launch(std::shared_ptr<ProgramFiles> files) : files_(std::move(files)) {
  Activity& state = activity();
  const std::lock_guard lock(mutex_of_pieces());
  ++state.launches_under_way[files_.get()];
  first_lookup_ = state.lookups;
  number_ = ++state.launches;
  is_crowded_ = state.launches_joining > 0;
  ++state.launches_joining;
}

void ProgramFiles::Launch::has_joined_queue() {
  const std::lock_guard lock(mutex_of_pieces());
  if (activity().launches != number_) is_crowded_ = true;
}

void ProgramFiles::Launch::end_joining() {
  const std::lock_guard lock(mutex_of_pieces());
  --activity().launches_joining;
}

void ProgramFiles::Launch::has_started() {
  std::vector<Lookup> ours;
  std::unique_lock lock(mutex_of_pieces());
  const auto is_of_this_thread = [](const LooseLookup& one) { return one.thread == std::this_thread::get_id(); };
  for (const LooseLookup& one : activity().loose) {
    if (!is_crowded_ && is_of_this_thread(one) && one.number >= first_lookup_) ours.push_back(one.lookup);
  }
  std::erase_if(activity().loose, is_of_this_thread);
  lock.unlock();
  if (!files_) return;

  if (!ours.empty()) files_->has_had_lookups_ = true;
  for (const Lookup& lookup : ours) take_file(files_->shelf_, lookup);
  const bool is_first = !files_->has_been_launched_.exchange(true);
  if (is_first && !files_->has_had_lookups_ && files_->tell_of_no_lookups_) files_->tell_of_no_lookups_();
}

ProgramFiles::Launch::~Launch() {
  Activity& state = activity();
  const std::lock_guard lock(mutex_of_pieces());
  if (--state.launches_under_way[files_.get()] == 0) state.launches_under_way.erase(files_.get());
  if (state.launches_under_way.empty()) state.loose.clear();
}

}  // namespace clkiln
