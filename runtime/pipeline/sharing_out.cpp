#include "runtime/pipeline/sharing_out.h"

#include "runtime/pipeline/late_code.h"
#include "runtime/pipeline/loading.h"
#include "runtime/pipeline/storing.h"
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

bool would_start_compiler(const Runtime& runtime, const KeyedRequest& keyed) {
  const BuildRequest& request = keyed.request;
  return request->recipe.step == Step::build && runtime.side_builds.may_spare_compiler() &&
         may_have_workers(runtime, keyed) && keyed.late_code->first_build_is_slow(keyed);
}

}  // namespace

bool may_have_workers(const Runtime& runtime, const KeyedRequest& keyed) {
  const Recipe& recipe = keyed.request->recipe;
  const bool is_for_any_process =
      !recipe.may_differ_from_driver && recipe.internal_options.empty() && recipe.layers_below.empty();
  return runtime.settings.build_ahead && runtime.settings.mode == Mode::on && keyed.stores && is_for_any_process &&
         may_be_shared_out(runtime, keyed);
}

void leave_trail(Runtime& runtime, const KeyedRequest& keyed, const std::optional<BuildResult>& loaded,
                 const Event& event) {
  const BuildRequest& request = keyed.request;
  if (!may_be_shared_out(runtime, keyed) || !runtime.settings.build_ahead) return;
  try {
    if (loaded)
      runtime.trail.add_hit(loaded->key, *keyed.inputs, request->recipe, loaded->is_built_ahead);
    else if (keyed.stores)
      runtime.trail.add_miss(keyed.keys[0], event, *keyed.inputs, request->recipe, request.driver(),
                             descriptions_of(runtime.cl, request->devices), workers_for(runtime, keyed));
  } catch (const std::exception&) {
    return;  // the run's plan only lacks this step
  }
}

std::optional<BuildResult> build_in_worker(Runtime& runtime, const KeyedRequest& keyed, const SideBuilds::Turn& turn,
                                           Search& search, Event& event) {
  const BuildRequest& request = keyed.request;
  if (keyed.back_end || request->recipe.step == Step::link) return std::nullopt;
  const bool would_queue = turn.others > 0 && request.row().costs.compiles_in_turn;
  const bool is_first = would_start_compiler(runtime, keyed);
  const bool may_find_worker = is_first && runtime.side_builds.first_builds_keep_coming(request.driver());
  if (is_first) runtime.side_builds.note_first_build(request.driver());
  const unsigned workers = would_queue || may_find_worker ? workers_for(runtime, keyed) : 0;
  if (turn.others >= workers) return std::nullopt;

  AheadTask task{.application = event.application, .waiting_run = event.run};
  task.step.recipe = request->recipe;
  task.devices = descriptions_of(runtime.cl, request->devices);
  if (search.claim) search.claim->watch(Claim::Compiler::elsewhere);
  const Stopwatch waiting;
  if (!runtime.side_builds.build(std::move(task), request.driver(), workers, runtime.settings.claim_timeout))
    return std::nullopt;
  const Duration time_in_worker = waiting.elapsed();
  if (is_first) runtime.side_builds.note_first_build(request.driver());
  Event of_load = event;
  std::optional<BuildResult> result = load(runtime, keyed, search, of_load);
  if (!result) return std::nullopt;
  event.time_in_compiler = time_in_worker;
  note_miss_of_worker(runtime, keyed, search.missed, *result, event);
  event.add_reason(would_queue ? "a worker compiled it, since another thread was in the driver's compiler"
                               : "a worker compiled it, which spares this process the start of the compiler");
  return result;
}

void note_own_compile(Runtime& runtime, const KeyedRequest& keyed) {
  if (would_start_compiler(runtime, keyed)) runtime.side_builds.note_first_build(keyed.request.driver());
  if (keyed.request->recipe.makes_executable()) runtime.side_builds.note_own_compiler();
}

}  // namespace clkiln
