#include "layer/attaching.h"

#include <algorithm>
#include <array>
#include "runtime/cache/worker_process.h"
#include "runtime/drivers/mesa/program_files.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/libraries.h"
#include "runtime/support/os/streams.h"

namespace clkiln {
namespace {

/// A loader may read as many entries as it knows of, and takes a null one to mean "not mine".
std::array<void*, 2 * all_entries> our_table{};

/// The library is never unloaded, so this runs when the process exits, after the application's own exit handlers.
[[gnu::destructor]] void at_the_end() {
  if (layer == nullptr) return;
  layer->runtime.trail.end();
  layer->runtime.spool.finish_before_exit();
}

bool has_driver_with_own_files() {
  return std::ranges::any_of(driver_rows(), [](const DriverRow* row) {
    return !row->own_files.folder.empty() && !libraries_with_own_files(row->own_files).empty();
  });
}

}  // namespace

const Dispatch* start_layer(const Attachment& attachment, Settings settings, std::unique_ptr<Instruments> instruments) {
  for (const std::string& problem : settings.problems) warn(problem);
  prepare_hashing();
  worker_path();  // our own path may be relative to the working folder of this moment
  make_forks_wait_for_mutexes();
  Dispatch next{};
  std::memcpy(&next, attachment.below, std::min<size_t>(attachment.entries, all_entries) * sizeof(void*));
  LayersBelow layers_below(next, attachment.in_loader, attachment.in_layer);
  const bool sees_launches = settings.mode != Mode::off && has_driver_with_own_files();
  layer = new Layer(sees_launches ? with_doubt_about_other_calls(next) : next, std::move(settings));
  layer->instruments = std::move(instruments);
  Runtime& runtime = layer->runtime;
  runtime.layers_below = std::move(layers_below);
  runtime.sees_all_launches = sees_launches;
  if (const auto loader = library_holding(attachment.in_loader))
    runtime.identities.set_loader(absolute_path(loader->path));

  Dispatch table = next;
  route_programs(table);
  route_kernels(table);
  route_extensions(table);
  if (sees_launches) route_launches(table);
  if (layer->instruments) layer->instruments->route(table);
  std::memcpy(our_table.data(), &table, sizeof table);
  return reinterpret_cast<const Dispatch*>(our_table.data());
}

}  // namespace clkiln
