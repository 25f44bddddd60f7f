#include "runtime/pipeline/driver_files.h"

#include <algorithm>

#include "runtime/pipeline/keyed_request.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/resources.h"
#include "runtime/support/os/system.h"

namespace clkiln {
namespace {

/// The same for each state of one program on one device.
CacheKey name_of_program(const KeyedRequest& keyed, size_t index, const Event& event) {
  const Device& device = keyed.request->devices[index];
  return digest(
      fmt::format("files {} {} {} {}", device.driver->build, device.identity, event.application, event.label));
}

/// Returns whether any was new.
bool add_files(Entry& entry, const DriverFiles& files) {
  constexpr size_t most_files = 4096;
  const size_t before = entry.driver_files.size();
  for (const DriverFile& file : files) {
    const bool is_new = std::ranges::count(entry.driver_files, file.name, &DriverFile::name) == 0;
    if (is_new && entry.driver_files.size() < most_files) entry.driver_files.push_back(file);
  }
  return entry.driver_files.size() > before;
}

void ask_for_start_files(Runtime& runtime, const Driver& driver) {
  // The names of llvmpipe's files depend on the number of cores.
  const CacheKey name = digest(fmt::format("start {} {}", driver.build, available_resources().cores));
  if (exists(runtime.cache.folder().path(Part::starts, name)) || runtime.spool.holds(name)) return;
  runtime.spool.add(name, StartTask{folder_of_own_files(driver.row->own_files, driver.variables_at_start)}, driver);
}

}  // namespace

void offer_own_files(const KeyedRequest& keyed, const Record& entry) {
  if (keyed.files) keyed.files->offer({entry, &entry->driver_files});
}

void offer_earlier_files(Runtime& runtime, const KeyedRequest& keyed, const Event& event) {
  if (!keyed.files || !keyed.inputs || keyed.policy.mode == Mode::refresh) return;
  if (std::optional<Entry> earlier = runtime.cache.find_by_alias(name_of_program(keyed, 0, event)))
    keyed.files->offer(std::make_shared<const DriverFiles>(std::move(earlier->driver_files)));
}

void add_driver_files(const KeyedRequest& keyed, const Event& event, std::vector<Entry>& entries) {
  if (!keyed.files || !keyed.request->recipe.makes_executable()) return;
  // Only an application gives us a later chance.
  const DriverFiles files = keyed.files->take_until_complete(keyed.request.is<ApplicationStep>() ? 0ms : 200ms);
  for (size_t i = 0; i < entries.size(); ++i) {
    add_files(entries[i], files);
    entries[i].back_end_key = name_of_program(keyed, i, event);
  }
}

void FileWatches::follow(const KeyedRequest& keyed, const BuildResult& result, const Event& event) {
  const BuildRequest& request = keyed.request;
  if (!keyed.files || !keyed.inputs || !result.succeeded || !request->recipe.makes_executable() ||
      !request.is<ApplicationStep>() || event.outcome == Outcome::bypass || event.errors > 0)
    return;
  Watch watch{.files = keyed.files, .rules = &request.row().own_files, .was_hit = event.was_loaded()};
  watch.event = {now(), event.application, event.label, event.device, event.step, Outcome::background};
  for (const Record& entry : event.was_loaded() ? result.records : std::vector<Record>()) {
    keyed.files->count_as_taken(entry->driver_files);
    watch.keys.push_back(entry->key);
  }
  if (watch.keys.empty()) watch.keys = keyed.keys;

  const std::lock_guard lock(mutex_);
  const bool starts_slowly = request.row().own_files.starts_slowly && keyed.files->has_had_lookups();
  if (watches_.empty() && starts_slowly && runtime_.cache.stores()) ask_for_start_files(runtime_, request.driver());
  constexpr int most_late_looks = 10;
  for (Watch& earlier : watches_) {
    const bool has_gone = earlier.files.use_count() == 1;
    take_news(earlier);
    if (has_gone) earlier.late_looks = earlier.files->awaits_any() ? earlier.late_looks + 1 : most_late_looks;
    if (earlier.late_looks == most_late_looks) explain_slow_hit(earlier);
  }
  watches_.remove_if([](const Watch& earlier) { return earlier.late_looks == most_late_looks; });
  watches_.push_back(std::move(watch));
}

void FileWatches::take_news(Watch& watch) {
  if (!watch.files->awaits_any()) return;
  const ProgramFiles::News news = watch.files->take_news();
  if (news.files.empty() || !runtime_.cache.stores()) return;
  for (const CacheKey& key : watch.keys) {
    std::optional<Entry> entry = read_record<Entry>(runtime_.cache.folder().path(Part::entries, key));
    if (!entry || !add_files(*entry, news.files)) continue;
    entry->launch_code_time += std::chrono::floor<Duration>(news.launch_time / slowdown());
    runtime_.store(*entry, {}, watch.event);
  }
}

void FileWatches::explain_slow_hit(Watch& watch) {
  if (watch.was_hit && watch.files->has_been_launched() && !watch.files->has_had_lookups())
    watch.event.add_reason(fmt::format(
        "the driver compiled after the hit, since its own cache is off, or has another layout than {} gives",
        *watch.rules->layout_variables.begin()));
  else if (watch.was_hit && watch.files->awaits_any())
    watch.event.add_reason(
        "the driver compiled after the hit, and has not left that code in its own cache, which may be full");
  if (!watch.event.reason.empty()) runtime_.note(watch.event);
}

void FileWatches::look_at_all() noexcept {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  try {
    for (Watch& watch : watches_) {
      take_news(watch);
      explain_slow_hit(watch);
    }
  } catch (const std::exception&) {
    return;  // the entries stay as good as they were
  }
}

}  // namespace clkiln
