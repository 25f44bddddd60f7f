#include "runtime/cache/launch_code.h"

#include <algorithm>

#include "runtime/cache/spool.h"
#include "runtime/support/system.h"

namespace clkiln {
namespace {

std::string pocl_cache_folder(const Strings& variables) {
  for (const auto& [name, below] :
       {std::pair{"POCL_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/pocl/kcache"}, {"HOME", "/.cache/pocl/kcache"}}) {
    if (const std::string folder = value_in(variables, name); !folder.empty()) return absolute_path(folder + below);
  }
  return {};
}

}  // namespace

bool find_launch_code(PoclBinary& binary, const std::string& driver_cache, bool read) {
  const std::string root = driver_cache + "/" + binary.folder;
  bool found = false;
  for (PoclBinary::Kernel& kernel : binary.kernels) {
    // Every kernel has its generic code, which shows how the other shapes are named: /KERNEL/SHAPE/KERNEL.so.
    const auto model = std::ranges::find_if(
        kernel.paths, [](std::string_view path) { return path.ends_with(".so") && !contains(path, ".."); });
    if (model == kernel.paths.end()) continue;
    const std::string shapes = folder_of(folder_of(*model));
    for (const std::string& shape : list_folder(root + shapes)) {
      const std::string path = fmt::format("{}/{}/{}", shapes, shape, name_of(*model));
      if (std::ranges::count(kernel.paths, path) > 0 || !exists(root + path)) continue;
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
    const std::string driver_cache = pocl_cache_folder(driver_->variables_at_start);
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
