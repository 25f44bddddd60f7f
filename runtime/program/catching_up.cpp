#include "runtime/program/catching_up.h"

#include <algorithm>

#include "runtime/pipeline/replay.h"

namespace clkiln {
namespace {

/// Without a `program`, it is for a new one.
BuildRequest request_repeating(const PastStep& step, cl_context context, cl_program program) {
  const bool list_counts = step.recipe->some_devices || step.recipe->starts_elsewhere;
  const DeviceIds named = list_counts ? ids_of(step.devices) : DeviceIds();
  return BuildRequest(
      {*step.recipe, context, step.devices, named, step.recipe->step == Step::link ? nullptr : program});
}

/// A driver that remembers a failure must not get one that the application never had.
bool is_safe_though_inexact(Runtime& runtime, const PastStep& step, cl_context context) {
  const BuildRequest trial = request_repeating(step, context, nullptr);
  return !trial.row().rebuilds.remembers_failure || replay(runtime, trial).succeeded == step.succeeded;
}

/// Returns whether the real program now has the code that the step made.
bool repeat_step(Runtime& runtime, ProgramHistory& history, const PastStep& step, cl_context context, cl_program handle,
                 InexactSteps inexact) {
  const BuildRequest request = request_repeating(step, context, handle);
  const bool can_be_exact = can_replay_exactly(runtime, *step.recipe, request.driver());
  if (!can_be_exact && inexact == InexactSteps::leave_out) return false;
  if (!can_be_exact && !is_safe_though_inexact(runtime, step, context)) return false;
  // A link's inputs must live as long as it does.
  const auto done = std::make_shared<BuildResult>(replay(runtime, request));
  if (step.recipe->step == Step::link && done->made) history.relinked = {done, done->made.get()};
  // With the options for copies of headers, such a driver would not know a repeat of the step.
  if (request.row().rebuilds.skips_equal_rebuild && done->recipe.options != step.recipe->options) return false;
  return done->why_inexact.empty() && done->succeeded == step.succeeded;
}

}  // namespace

void catch_up(Runtime& runtime, ProgramHistory& history, cl_context context, cl_program handle, InexactSteps inexact) {
  for (const PastStep& step : std::exchange(history.unseen, {})) {
    bool is_exact = false;
    try {
      is_exact = repeat_step(runtime, history, step, context, handle, inexact);
    } catch (const Error&) {
      is_exact = false;  // an input of a link cannot be made again
    }
    for (const Device& device : step.devices) {
      std::erase(history.with_other_code, device.id);
      if (!is_exact) history.with_other_code.push_back(device.id);
    }
  }
}

cl_program RealCompile::program(const std::vector<DeviceCode>& codes) {
  const std::lock_guard lock(mutex_);
  if (compiled_) return compiled_.get();
  BuildRequest::Fields fields{.context = context_};
  for (const DeviceCode& code : codes) {
    if (!code.recipe) continue;
    if (!fields.devices.empty() && code.recipe->digest != fields.recipe.digest) return nullptr;
    fields.recipe = *code.recipe;
    fields.devices.push_back(runtime_.identities.identify(code.device));
  }
  if (fields.devices.empty() || !can_replay_exactly(runtime_, fields.recipe, *fields.devices[0].driver)) return nullptr;
  fields.named = ids_of(fields.devices);
  try {
    BuildResult result = replay(runtime_, BuildRequest(std::move(fields)));
    if (result.succeeded && result.why_inexact.empty()) compiled_ = std::move(result.made);
  } catch (const Error&) {
    return nullptr;  // an input of a library cannot be made again
  }
  return compiled_.get();
}

}  // namespace clkiln
