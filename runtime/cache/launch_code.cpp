#include "runtime/cache/launch_code.h"

#include <algorithm>

#include "runtime/cache/spool.h"
#include "runtime/support/system.h"

namespace clkiln {

bool find_launch_code(PoclBinary& binary, const std::string& driver_cache, bool read) {
  const std::string root = driver_cache + "/" + binary.folder;
  bool found = false;
  for (PoclBinary::Kernel& kernel : binary.kernels) {
    // Every kernel has its generic code, which shows how the other shapes are named: /KERNEL/SHAPE/KERNEL.so. Where
    // PoCL 7.2 loads code without a linker, it is KERNEL.so.o.
    const auto model = std::ranges::find_if(
        kernel.paths, [](std::string_view path) { return matches_any("*.so *.so.o", path) && !contains(path, ".."); });
    if (model == kernel.paths.end()) continue;
    const std::string shapes = folder_of(folder_of(*model));
    const std::string file = name_of(model->substr(0, model->rfind(".so") + 3));
    for (const std::string& shape : list_folder(root + shapes)) {
      std::string path = fmt::format("{}/{}/{}", shapes, shape, file);
      if (std::ranges::count(kernel.paths, path) + std::ranges::count(kernel.paths, path + ".o") > 0) continue;
      if (!exists(root + path) && !exists(root + (path += ".o"))) continue;
      kernel.added.push_back({path, read ? read_file(root + path) : ""});
      found = true;
    }
  }
  return found;
}

void LaunchWatches::look_at_all() {
  if (const std::unique_lock lock(mutex, std::try_to_lock); lock) std::ranges::for_each(all, &LaunchWatch::look);
}

LaunchWatch::LaunchWatch(LaunchWatches& watches, BuildCache& cache, std::shared_ptr<const Entry> entry,
                         std::shared_ptr<const Driver> driver)
    : watches_(watches), cache_(cache), entry_(std::move(entry)), driver_(std::move(driver)) {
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
    PoclBinary binary(entry_->binary);
    if (driver_cache.empty() || !find_launch_code(binary, driver_cache, false) || !cache_.stores()) return;
    if (exists(job_path(cache_.folder(), entry_->key)))
      return;  // that job takes in the same code, or the next run does
    Job job = make_job(*entry_, {}, *driver_, Job::Task::add_launch_code);
    job.driver_cache = driver_cache;
    spool_job(cache_.folder(), job);
  } catch (const std::exception&) {
    return;  // the entry stays as good as it was
  }
}

}  // namespace clkiln
