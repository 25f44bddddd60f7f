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
  // The handle of a link is always new, and is a twin only if it cannot take a further step as a link would.
  const bool link_is_twin = !result.records.empty() || result.has_given_lean_binary;
  const bool went_to_twin = result.recipe.step == Step::link ? link_is_twin : static_cast<bool>(result.made);
  if (!went_to_twin) return;
  // A step that this one replaces need not be made up for, unless the driver keeps its kernels, or could then
  // take this one for a repeat.
  auto first_kept = unseen.end();
  if (row.rebuilds.skips_equal_rebuild && !unseen.empty()) --first_kept;
  if (row.rebuilds.keeps_old_kernels) first_kept = unseen.begin();
  const auto is_replaced = [&](const PastStep& old) { return is_among(old.devices, last.devices); };
  unseen.erase(std::remove_if(unseen.begin(), first_kept, is_replaced), first_kept);
  unseen.push_back(last);
}

}  // namespace clkiln
