#include "runtime/pipeline/sharing_out.h"

#include <algorithm>
#include "runtime/drivers/binaries.h"
#include "runtime/pipeline/launch_queue.h"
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
         may_have_workers(runtime, keyed) && request.row().finisher->starts_slowly(runtime.cl, request->devices[0].id);
}

/// In the order in which they came, if that is known.
Strings launches_of(const Runtime& runtime, const Owner& owner, const Entry& entry) {
  std::optional<Use> use = read_use(runtime.cache.folder(), name_of_use(entry.key, owner));
  if (!use) use = any_use_of(runtime.settings.cache_roots(), entry.key);
  Strings launches;
  const auto add = [&](const std::string& piece) {
    std::string launch = launch_of_piece(piece);
    if (!launch.empty() && launch != any_launch && std::ranges::count(launches, launch) == 0)
      launches.push_back(std::move(launch));
  };
  for (const UsedPiece& piece : use ? use->pieces : std::vector<UsedPiece>()) add(piece.name);
  for (const Piece& piece : entry.pieces) add(piece.name);
  return launches;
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
      runtime.trail.add_miss(keyed.keys[0], event, *keyed.inputs, request->recipe, request.driver(),
                             descriptions_of(runtime.cl, request->devices), workers_for(runtime, keyed));
  } catch (const std::exception&) {
    return;  // the run's plan only lacks this step
  }
}

std::optional<BuildResult> build_in_worker(Runtime& runtime, const KeyedRequest& keyed, const SideBuilds::Turn& turn,
                                           std::optional<Claim>& claim, Event& event) {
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
  if (claim) claim->watch(Claim::Compiler::elsewhere);
  const Stopwatch waiting;
  if (!runtime.side_builds.build(std::move(task), request.driver(), workers, runtime.settings.claim_timeout))
    return std::nullopt;
  const Duration time_in_worker = waiting.elapsed();
  if (is_first) runtime.side_builds.note_first_build(request.driver());
  Event of_load = event;
  std::optional<BuildResult> result = load(runtime, keyed, claim, of_load);
  if (!result) return std::nullopt;
  event.time_in_compiler = time_in_worker;
  note_miss_of_worker(runtime, keyed, *result, event);
  event.add_reason(would_queue ? "a worker compiled it, since another thread was in the driver's compiler"
                               : "a worker compiled it, which spares this process the start of the compiler");
  return result;
}

void note_own_compile(Runtime& runtime, const KeyedRequest& keyed) {
  if (would_start_compiler(runtime, keyed)) runtime.side_builds.note_first_build(keyed.request.driver());
  if (keyed.request->recipe.makes_executable()) runtime.side_builds.note_own_compiler();
}

void offer_known_launches(Runtime& runtime, const KeyedRequest& keyed, size_t index, const Entry& entry,
                          const Entry& before) {
  // What one run builds twice is a variant, which is seldom launched in the same way.
  if (!may_have_workers(runtime, keyed) || are_of_one_run(before.made_in, runtime.trail.name())) return;
  const BuildRequest& request = keyed.request;
  Strings launches = launches_of(runtime, keyed.owner, before);
  std::erase_if(launches, [&](const std::string& launch) {
    return keyed.shelves[index]->find(request.row().finisher->piece_for(launch)).has_value();
  });
  if (launches.empty()) return;
  // The application begins with the first, and compiles for itself what is not there yet.
  std::ranges::reverse(launches);
  const unsigned workers = workers_beside_thread(launches.size());
  const LaunchTask task{entry.key, request->devices[index].identity, request->recipe.options,
                        groups_of(launches, workers + 1)};
  runtime.side_builds.offer(task, request.driver(), workers);
}

}  // namespace clkiln
