#include "runtime/pipeline/launch_watch.h"

#include <algorithm>

#include "runtime/drivers/binaries.h"
#include "runtime/pipeline/runtime.h"
#include "runtime/support/envelope.h"
#include "runtime/support/os/resources.h"

namespace clkiln {
namespace {

void take_launch_code_now(Runtime& runtime, const Driver& driver, const CacheKey& key, const Entry& launched) {
  if (!runtime.cache.stores()) return;
  Event event{now(), runtime.application, launched.label, launched.device, launched.step, Outcome::background};
  take_launch_code(runtime, *driver.row, key, {launched, driver.search.source_folder}, event);
  if (event.errors > 0) runtime.note(event);
}

}  // namespace

void take_launch_code(Runtime& runtime, const DriverRow& row, const CacheKey& key, const LaunchCodeTask& task,
                      Event& event) {
  // Another run may have added to the entry since, or replaced it. One from a cache that is only read is not there.
  std::optional<Entry> stored = read_record<Entry>(runtime.cache.folder().path(Part::entries, key));
  if (!stored && task.entry.binary.empty()) return;
  if (!stored) stored = task.entry;
  const std::string& launched = task.entry.binary.empty() ? stored->binary : task.entry.binary;
  if (!row.binaries->remark(launched).empty()) return;
  LaunchCode grown = row.finisher->with_launch_code(launched, stored->binary, task.driver_cache);
  if (grown.binary.empty()) return;
  const auto richness_before = stored->richness();
  stored->lean = (stored->lean || task.entry.lean) && is_lean(grown.binary);
  stored->binary = std::move(grown.binary);
  stored->launch_code_time += std::chrono::floor<Duration>(grown.time / slowdown());
  if (stored->richness() > richness_before) runtime.store(*stored, {}, event);
}

void LaunchWatches::expect_launches(const Entry& entry, const std::shared_ptr<const Driver>& driver) {
  {
    const std::lock_guard lock(mutex_);
    expected_[entry.key] = driver;
  }
  const Entry named{.application = entry.application, .label = entry.label, .device = entry.device};
  try {
    runtime_.spool.add(entry.key, LaunchCodeTask{named, driver->search.source_folder}, *driver);
  } catch (const Error&) {
    return;  // nearly every process ends in order
  }
}

void LaunchWatches::look_at_all() noexcept {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  std::ranges::for_each(living_, &LaunchWatch::look);
  if (process_ != this_process()) return;  // its parent may still launch
  try {
    for (const auto& [key, driver] : expected_) {
      runtime_.spool.remove(key);
      take_launch_code_now(runtime_, *driver, key, {});
    }
  } catch (const std::exception&) {
    return;  // the entries stay as good as they were
  }
}

LaunchWatch::LaunchWatch(LaunchWatches& watches, Record entry, std::shared_ptr<const Driver> driver)
    : watches_(watches), entry_(std::move(entry)), driver_(std::move(driver)) {
  const std::lock_guard lock(watches_.mutex_);
  watches_.living_.insert(this);
}

LaunchWatch::~LaunchWatch() {
  look();
  const std::lock_guard lock(watches_.mutex_);
  watches_.living_.erase(this);
}

void LaunchWatch::look() const noexcept {
  try {
    const std::string& driver_cache = driver_->search.source_folder;
    if (!driver_cache.empty() && driver_->row->finisher->has_launch_code(entry_->binary, driver_cache))
      take_launch_code_now(watches_.runtime_, *driver_, entry_->key, *entry_);
  } catch (const std::exception&) {
    return;  // the entry stays as good as it was
  }
}

}  // namespace clkiln
