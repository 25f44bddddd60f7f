#include "runtime/program/program_history.h"

#include <algorithm>

namespace clkiln {

bool is_among(const Devices& some, const Devices& all) {
  return std::ranges::all_of(some, [&](const Device& one) { return std::ranges::count(all, one.id, &Device::id) > 0; });
}

void ProgramHistory::add(const BuildResult& result, std::shared_ptr<const Recipe> recipe) {
  const DriverRow& row = *result.devices.at(0).driver->row;
  last = {std::move(recipe), result.devices, result.succeeded};
  for (const Device& device : result.devices) {
    if (!is_among({device}, built_for)) built_for.push_back(device);
  }
  const bool went_to_twin = result.recipe.step == Step::link ? !result.records.empty() : static_cast<bool>(result.made);
  if (!went_to_twin) return;
  // A step that this one replaces need not be made up for, unless the driver keeps its kernels, or could then
  // take this one for a repeat.
  const auto kept = row.rebuilds.keeps_old_kernels
                        ? unseen.begin()
                        : unseen.end() - (row.rebuilds.skips_equal_rebuild && !unseen.empty() ? 1 : 0);
  const auto is_replaced = [&](const PastStep& old) { return is_among(old.devices, last.devices); };
  unseen.erase(std::remove_if(unseen.begin(), kept, is_replaced), kept);
  unseen.push_back(last);
}

}  // namespace clkiln
