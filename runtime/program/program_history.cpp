#include "runtime/program/program_history.h"

#include <algorithm>

#include "runtime/build/replay.h"
#include "runtime/model/options.h"

namespace clkiln {
namespace {

bool is_among(const Devices& some, const Devices& all) {
  return std::ranges::all_of(some, [&](const Device& one) { return std::ranges::count(all, one.id, &Device::id) > 0; });
}

}  // namespace

bool ProgramHistory::ignores(const BuildRequest& request) const {
  const Recipe& recipe = request->recipe;
  return request.row().skips_equal_rebuild && allows_twin(request) && recipe.step == Step::build &&
         recipe.options == last_.recipe->options && recipe.sources == last_.recipe->sources;
}

bool ProgramHistory::allows_twin(const BuildRequest& request) const {
  const DriverRow& row = request.row();
  if (tangled_ || !last_.recipe || row.rebuilds_unknown || request->recipe.step != last_.recipe->step) return false;
  // Drivers share more between a program's devices than a twin made of several builds would show.
  const auto was_built = [&](const Device& device) { return is_among({device}, built_for_); };
  if (!row.one_state && std::ranges::any_of(request->devices, was_built) && !is_among(built_for_, request->devices))
    return false;
  if (row.kernels_follow_last_build && !is_among(built_for_, request->devices)) return false;
  const std::string& options = request->recipe.options;
  if (without_options(options, row.options_logged_once) != options) return false;
  if (row.keeps_non_uniform && allows_non_uniform(last_.recipe->options) && !allows_non_uniform(options)) return false;
  if (!last_.succeeded && row.remembers_failure) return false;
  return !row.skips_equal_rebuild ||
         (request->recipe.step == Step::build && is_among(request->devices, last_.devices) &&
          is_among(last_.devices, request->devices));
}

void ProgramHistory::add(const BuildResult& result, std::shared_ptr<const Recipe> recipe) {
  const DriverRow& row = *result.devices.at(0).driver->row;
  last_ = {std::move(recipe), result.devices, result.succeeded};
  for (const Device& device : result.devices) {
    if (!is_among({device}, built_for_)) built_for_.push_back(device);
  }
  if (result.recipe.step == Step::link ? result.records.empty() : !result.made) return;
  // A step that this one replaces need not be made up for, unless the driver keeps its kernels, or could then
  // take this one for a repeat.
  const auto kept =
      row.keeps_old_kernels ? owed_.begin() : owed_.end() - (row.skips_equal_rebuild && !owed_.empty() ? 1 : 0);
  owed_.erase(
      std::remove_if(owed_.begin(), kept, [&](const Taken& old) { return is_among(old.devices, last_.devices); }),
      kept);
  owed_.push_back(last_);
}

bool ProgramHistory::catch_up(Runtime& runtime, cl_context context, cl_program handle) {
  if (owed_.empty()) return caught_up_exactly_;
  bool exact = true;
  for (const Taken& step : std::exchange(owed_, {})) {
    const bool link = step.recipe->step == Step::link;
    const DeviceIds named = step.recipe->some_devices ? ids_of(step.devices) : DeviceIds();
    try {
      BuildResult done =
          replay(runtime, BuildRequest({*step.recipe, context, step.devices, named, link ? nullptr : handle}));
      exact = exact && done.doubt.empty() && done.succeeded == step.succeeded;
      if (!link || !done.made) continue;
      const auto with_inputs = std::make_shared<BuildResult>(std::move(done));
      relinked_ = {with_inputs, &with_inputs->made};
    } catch (const Error&) {
      exact = false;
    }
  }
  return caught_up_exactly_ = exact;
}

}  // namespace clkiln
