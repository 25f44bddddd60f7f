#include "runtime/pipeline/sharing_out.h"

#include "runtime/pipeline/loading.h"
#include "runtime/support/os/resources.h"

namespace clkiln {
namespace {

/// A plan and a worker serve the whole process, so a step that a rule limits further stays out of both.
bool may_be_shared_out(const Runtime& runtime, const KeyedRequest& keyed) {
  return keyed.inputs && keyed.request.is<ApplicationStep>() && keyed.policy == widest_policy(runtime.settings);
}

bool has_back_end_for_workers(const Runtime& runtime, const BuildRequest& request) {
  const std::optional<ProbeResult> probed = runtime.back_ends.probes.known(request->devices[0]);
  return runtime.settings.compiler != CompilerChoice::driver && (!probed || probed->objection.empty());
}

unsigned workers_for(const Runtime& runtime, const KeyedRequest& keyed) {
  const BuildRequest& request = keyed.request;
  if (!may_have_workers(runtime, keyed)) return 0;
  if (request.row().costs.costly_context && !has_back_end_for_workers(runtime, request)) return 0;
  return guesses_that_fit(available_resources());
}

std::vector<DeviceDescription> descriptions_of(const Dispatch& cl, const Devices& devices) {
  std::vector<DeviceDescription> descriptions;
  for (const Device& device : devices) descriptions.push_back(description_of(cl, device));
  return descriptions;
}

}  // namespace

bool may_have_workers(const Runtime& runtime, const KeyedRequest& keyed) {
  const Recipe& recipe = keyed.request->recipe;
  const bool is_for_any_process =
      !recipe.may_differ_from_driver && recipe.internal_options.empty() && recipe.layers_below.empty();
  return runtime.settings.build_ahead && runtime.settings.mode == Mode::on && keyed.stores && is_for_any_process &&
         may_be_shared_out(runtime, keyed);
}

void leave_trail(Runtime& runtime, const KeyedRequest& keyed, const Event& event) {
  const BuildRequest& request = keyed.request;
  if (!may_be_shared_out(runtime, keyed) || !runtime.settings.build_ahead) return;
  try {
    if (event.was_loaded())
      runtime.trail.add_hit(event.key, *keyed.inputs, request->recipe, event.cause == built_ahead_cause);
    else if (keyed.stores)
      runtime.trail.add_miss(keyed.keys[0], *keyed.inputs, request->recipe, request.driver(),
                             descriptions_of(runtime.cl, request->devices), workers_for(runtime, keyed));
  } catch (const std::exception&) {
    return;  // the run's plan only lacks this step
  }
}

std::optional<BuildResult> build_beside_others(Runtime& runtime, const KeyedRequest& keyed,
                                               const SideBuilds::Turn& turn, std::optional<Claim>& claim,
                                               Event& event) {
  const BuildRequest& request = keyed.request;
  if (turn.others == 0 || !request.row().costs.compiles_in_turn || keyed.back_end ||
      request->recipe.step == Step::link || turn.others >= workers_for(runtime, keyed))
    return std::nullopt;
  AheadTask task{.application = event.application, .waiting_run = event.run};
  task.step.recipe = request->recipe;
  task.devices = descriptions_of(runtime.cl, request->devices);
  Event explained = event;
  runtime.cache.explain_miss(keyed.inputs->on(request->devices[0]), false, false, keyed.policy.uses_remote, explained);
  claim.reset();
  runtime.side_builds.build(std::move(task), request.driver(), runtime.settings.claim_timeout);
  std::optional<BuildResult> result = load(runtime, keyed, claim, event);
  if (!result) return std::nullopt;
  event = explained;
  event.add_reason("a worker compiled it, since another thread was in the driver's compiler");
  return result;
}

}  // namespace clkiln
