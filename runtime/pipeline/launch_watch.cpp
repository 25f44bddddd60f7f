#include "runtime/pipeline/launch_watch.h"

#include <algorithm>

namespace clkiln {

void LaunchWatches::look_at_all() {
  if (const std::unique_lock lock(mutex, std::try_to_lock); lock) std::ranges::for_each(all, &LaunchWatch::look);
}

LaunchWatch::LaunchWatch(LaunchWatches& watches, BuildCache& cache, const Spool& spool, Record entry,
                         std::shared_ptr<const Driver> driver)
    : watches_(watches), cache_(cache), spool_(spool), entry_(std::move(entry)), driver_(std::move(driver)) {
  const std::lock_guard lock(watches_.mutex);
  watches_.all.insert(this);
}

LaunchWatch::~LaunchWatch() {
  look();
  const std::lock_guard lock(watches_.mutex);
  watches_.all.erase(this);
}

void LaunchWatch::look() const noexcept {
  try {
    const std::string& driver_cache = driver_->search.source_folder;
    if (driver_cache.empty() || !driver_->row->finisher->has_launch_code(entry_->binary, driver_cache) ||
        !cache_.stores())
      return;
    // A job that is there takes in the same code, or the next run does.
    if (!spool_.holds(entry_->key)) spool_.add(entry_->key, LaunchCodeTask{*entry_, driver_cache}, *driver_);
  } catch (const std::exception&) {
    return;  // the entry stays as good as it was
  }
}

}  // namespace clkiln
