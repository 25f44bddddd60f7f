#include "tools/lib/replay/variants_ahead.h"

#include "runtime/cache/worker_process.h"
#include "runtime/compiler_interface/probes.h"
#include "runtime/support/os/streams.h"
#include "tools/lib/machine/loader.h"
#include "tools/lib/scheduling/scheduler.h"

namespace clkiln {

std::jthread build_variants_ahead(const Settings& settings, const Experiment::Setup& experiment,
                                  const std::vector<Trial>& trials) {
  const Device& device = experiment.device.device;
  if (!device.driver->row->costs.costly_context || trials.size() <= 2 || settings.compiler == CompilerChoice::driver ||
      !may_change_cache(settings) || !CacheFolder(settings.cache_dir).prepare().empty())
    return {};
  auto scheduler = std::make_unique<Scheduler>(settings, experiment.most_workers, true);
  for (const Trial& trial : trials) {
    if (trial.is_checked) continue;
    AheadTask task{.devices = {description_of(open_loader(), device)}, .application = replay_label};
    task.step.recipe = recipe_of(experiment.capture, trial.variant);
    const Owner owner{replay_label, name_of(worker_path())};
    if (!policy_for(settings, rule_subject(owner, {device.name}, task.step.recipe)).stores()) continue;
    scheduler->add(make_job("", std::move(task), environment_of(*device.driver), {}), [](const JobReport&) {});
  }
  return std::jthread([scheduler = std::move(scheduler)](const std::stop_token& stop) {
    try {
      while (scheduler->has_jobs() && !stop.stop_requested()) scheduler->advance(50ms);
    } catch (const Error& trouble) {
      warn(fmt::format("the other variants are built one after another: {}", trouble.what()));
    }
  });
}

}  // namespace clkiln
